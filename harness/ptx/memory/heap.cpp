#include "harness/ptx/memory/heap.h"

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <mutex>

#include "harness/ptx/errors.h"

namespace lockstep::ptx {
namespace {

constexpr std::size_t kAlignment = 256;
/// No other allocation comes this near to either end.
constexpr std::size_t kMargin = 16 << 10;
constexpr std::size_t kLargest = std::size_t{80} << 30;

Allocation::Storage checked(void* memory) {
  if (memory == nullptr) throw std::bad_alloc();
  return {static_cast<std::byte*>(memory), std::free};
}

}  // namespace

Allocation& Heap::add(Allocation allocation) {
  const std::unique_lock lock(mutex_);
  return by_address_.insert_or_assign(allocation.address(), std::move(allocation)).first->second;
}

Allocation& Heap::allocate(std::size_t bytes, std::string name, bool is_mapped) {
  if (bytes > kLargest) throw std::bad_alloc();
  auto storage = checked(std::aligned_alloc(kAlignment, (bytes / kAlignment + 1) * kAlignment + 2 * kMargin));
  std::byte* data = storage.get() + kMargin;
  auto unwritten = checked(std::calloc(bytes + 1, 1));
  std::memset(data, is_mapped ? 0 : kJunk, bytes);
  if (!is_mapped) std::memset(unwritten.get(), 0xff, bytes);
  return add({data, bytes, std::move(storage), std::move(unwritten), std::move(name), is_mapped});
}

Allocation& Heap::map(void* data, std::size_t bytes, std::string name) {
  return add({static_cast<std::byte*>(data),
              bytes,
              {nullptr, std::free},
              checked(std::calloc(bytes + 1, 1)),
              std::move(name),
              true});
}

bool Heap::release(const void* data) {
  const std::unique_lock lock(mutex_);
  return by_address_.erase(reinterpret_cast<std::uintptr_t>(data)) > 0;
}

Allocation* Heap::near(std::uint64_t address) const {
  const std::shared_lock lock(mutex_);
  const auto next = by_address_.upper_bound(address);
  Allocation* before = next == by_address_.begin() ? nullptr : &std::prev(next)->second;
  if (before != nullptr && address - before->address() < before->bytes) return before;
  const std::uint64_t past = before != nullptr ? address - before->address() - before->bytes : UINT64_MAX;
  const std::uint64_t ahead = next != by_address_.end() ? next->first - address : UINT64_MAX;
  if (std::min(past, ahead) >= kMargin) return nullptr;
  return past <= ahead ? before : &next->second;
}

Allocation* Heap::holding(const void* data, std::size_t bytes) const {
  const auto address = reinterpret_cast<std::uintptr_t>(data);
  Allocation* allocation = near(address);
  if (allocation == nullptr) return nullptr;
  const std::uint64_t offset = address - allocation->address();
  if (offset <= allocation->bytes && bytes <= allocation->bytes - offset) return allocation;
  if (!allocation->storage) return nullptr;
  throw Violation(Fault::OutOfBounds, "a call of the runtime takes {} bytes, {}", bytes,
                  describe_miss(static_cast<std::int64_t>(offset - allocation->lead),
                                allocation->bytes - allocation->lead, allocation->name));
}

void Heap::copy(void* target, const void* source, std::size_t bytes) const {
  if (bytes == 0) return;
  const Allocation* to = holding(target, bytes);
  const Allocation* from = holding(source, bytes);
  std::memmove(target, source, bytes);
  if (to == nullptr || to->is_mapped) return;
  if (from == nullptr) {
    std::memset(to->unwritten_at(target), 0, bytes);
  } else {
    std::memmove(to->unwritten_at(target), from->unwritten_at(source), bytes);
  }
}

void Heap::fill(void* target, int value, std::size_t bytes) const {
  if (bytes == 0) return;
  const Allocation* to = holding(target, bytes);
  if (to == nullptr)
    throw Violation(Fault::OutOfBounds, "a call of the runtime sets memory that is not the device's");
  std::memset(target, value, bytes);
  std::memset(to->unwritten_at(target), 0, bytes);
}

void Heap::mark_unwritten(void* target, std::size_t bytes) const {
  if (bytes == 0) return;
  if (const Allocation* to = holding(target, bytes)) std::memset(to->unwritten_at(target), 0xff, bytes);
}

std::string describe_miss(std::int64_t offset, std::size_t bytes, const std::string& name) {
  if (offset < 0) return fmt::format("{} bytes before the start of {}", -offset, name);
  return fmt::format("at byte {} of {}, which has {}", offset, name, bytes);
}

}  // namespace lockstep::ptx
