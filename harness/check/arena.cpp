#include "harness/check/arena.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>

namespace lockstep::harness {
namespace {

constexpr std::size_t kAlignment = 256;
constexpr std::size_t kIsolatedAtEachEnd = 4;
constexpr std::size_t kInnerGuard = 256;
/// Wider, since a write that clears it lands in memory that nothing checks.
constexpr std::size_t kOuterGuard = 4096;

}  // namespace

Arena::Arena(Backend& backend, std::vector<Slot> slots, bool isolated, const Arena* lender)
    : backend_(&backend), slots_(std::move(slots)) {
  std::size_t end = kOuterGuard - kInnerGuard;
  for (const Slot& slot : slots_) {
    offsets_.push_back((end + kInnerGuard + kAlignment - 1) / kAlignment * kAlignment + slot.misalignment);
    end = offsets_.back() + slot.bytes;
  }
  image_bytes_ = end + kOuterGuard;

  std::size_t begin = 0;
  for (std::size_t i = 0; i < slots_.size(); ++i) {
    const bool is_last = i + 1 == slots_.size();
    const bool ends_block =
        isolated ? i < kIsolatedAtEachEnd || i + kIsolatedAtEachEnd >= slots_.size() : is_last;
    if (isolated && pointers_.size() == i) begin = offsets_[i] - slots_[i].misalignment;
    if (!ends_block) continue;
    const std::size_t bytes = (isolated ? offsets_[i] + slots_[i].bytes : image_bytes_) - begin;
    const bool borrows = !isolated && lender != nullptr && bytes <= lender->image_bytes_;
    blocks_.push_back({borrows ? lender->blocks_.front().memory : backend.allocate(bytes), begin, bytes});
    std::byte* memory = blocks_.back().memory.get();
    while (pointers_.size() <= i) pointers_.push_back(memory + (offsets_[pointers_.size()] - begin));
  }
}

Tensor Arena::blank_image(std::byte value) const {
  Tensor image(DType::UInt8, {static_cast<std::int64_t>(image_bytes_)});
  constexpr std::size_t kChunk = std::size_t{2} << 20;
#pragma omp parallel for if (image_bytes_ > 2 * kChunk)
  for (std::size_t first = 0; first < image_bytes_; first += kChunk) {
    std::memset(image.data() + first, static_cast<int>(value), std::min(kChunk, image_bytes_ - first));
  }
  return image;
}

void Arena::fill(std::byte value) const {
  for (const Block& block : blocks_) backend_->fill(block.memory.get(), value, block.bytes);
}

void Arena::restore(const DeviceMemory& twin) const {
  for (const Block& block : blocks_)
    backend_->copy(block.memory.get(), twin.get() + block.image_offset, block.bytes);
}

void Arena::save(const DeviceMemory& twin) const {
  for (const Block& block : blocks_)
    backend_->copy(twin.get() + block.image_offset, block.memory.get(), block.bytes);
}

void Arena::compare(const DeviceMemory& twin, unsigned flag) const {
  for (const Block& block : blocks_) {
    backend_->compare(block.memory.get(), twin.get() + block.image_offset, block.bytes, flag);
  }
}

void Arena::download(const Tensor& image) const {
  for (const Block& block : blocks_)
    backend_->download(image.data() + block.image_offset, block.memory.get(), block.bytes);
}

std::string Arena::locate(std::size_t image_offset) const {
  const auto next =
      static_cast<std::size_t>(std::ranges::upper_bound(offsets_, image_offset) - offsets_.begin());
  const std::size_t to_next = next < slots_.size() ? offsets_[next] - image_offset : SIZE_MAX;
  if (next > 0) {
    const Slot& slot = slots_[next - 1];
    const std::size_t inside = image_offset - offsets_[next - 1];
    if (inside < slot.bytes) return fmt::format("byte {} of {}", inside, slot.name);
    if (inside - slot.bytes < to_next)
      return fmt::format("byte {} past the end of {}", inside - slot.bytes, slot.name);
  }
  return fmt::format("{} bytes before the start of {}", to_next, slots_[next].name);
}

DeviceMemory make_twin(Backend& backend, const Tensor& image) {
  DeviceMemory twin = backend.allocate(image.bytes());
  backend.upload(twin.get(), image.data(), image.bytes());
  return twin;
}

GuardedWorkspace::GuardedWorkspace(Backend& backend, std::size_t bytes, std::size_t misalignment,
                                   std::byte junk, bool isolated)
    : backend_(&backend),
      bytes_(bytes),
      guard_(isolated || bytes == 0 ? 0 : kOuterGuard),
      lead_(bytes == 0 ? 0 : guard_ + misalignment),
      memory_(backend.allocate(lead_ + bytes + guard_)) {
  backend.fill(memory_.get(), junk, lead_ + bytes + guard_);
}

void GuardedWorkspace::compare_guards(unsigned flag) const {
  // The two start out alike, so each serves as the other's twin.
  if (guard_ > 0) backend_->compare(data() - guard_, data() + bytes_, guard_, flag);
}

}  // namespace lockstep::harness
