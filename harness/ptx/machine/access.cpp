#include "harness/ptx/machine/access.h"

#include <algorithm>

namespace lockstep::ptx {
namespace {

constexpr int kSpillsKept = 4;  ///< For each store.

const char* verb_of(Record record) {
  constexpr const char* kVerbs[] = {"reads", "reads", "updates", "writes", "writes"};
  return kVerbs[static_cast<unsigned>(touch_of(record))];
}

}  // namespace

Value Access::load(unsigned lane, std::uint64_t address, unsigned bytes) {
  const Place place = locate(lane, address, bytes, bytes);
  touch(lane, place, bytes, instruction_->is_strong ? Touch::StrongRead : Touch::Read);
  return place.get(0, bytes);
}

void Access::store(unsigned lane, std::uint64_t address, unsigned bytes, Value value, Slot from) {
  const Place place = locate(lane, address, bytes, bytes);
  wrote(lane, place, bytes, put(lane, place, 0, bytes, value, from));
}

Region* Access::find_shared(unsigned lane, std::uint64_t address) {
  const std::uint64_t rank = (address - kSharedWindow) >> kRankShift;
  Cluster& cluster = *warp_->block().cluster;
  if (rank > cluster.size()) return nullptr;
  Block& owner = rank == 0 ? warp_->block() : cluster[rank - 1];
  if (owner.live_warps == 0)
    warp_->fail(
        Fault::OutOfBounds, *instruction_, lane,
        fmt::format("{} the shared memory of block {} of its cluster, which has ended", verb_, rank - 1));
  const std::size_t variable = (address >> kVariableShift) % kMostSharedVariables;
  if (variable >= owner.shared.size()) return nullptr;
  base_ = rank << kRankShift;
  return &owner.shared[variable];
}

void Access::find(unsigned lane, std::uint64_t address, unsigned bytes) {
  base_ = 0;
  const bool is_shared = space_ != Space::Global && is_in(kSharedWindow, address);
  if (is_shared) {
    region_ = find_shared(lane, address);
  } else if (space_ != Space::Global && is_in(kLocalWindow, address)) {
    region_ = &warp_->local;
  } else if (is_in(kParameterWindow, address)) {
    region_ = &warp_->grid().parameters();
  } else {
    region_ = warp_->grid().global(address);
  }
  if (region_ == nullptr) {
    const char* place = is_shared        ? "outside any variable in shared memory"
                        : address < 4096 ? "at a null pointer"
                                         : "outside any allocation";
    warp_->fail(Fault::OutOfBounds, *instruction_, lane, fmt::format("{} {} bytes {}", verb_, bytes, place));
  }
  base_ += region_->base;
  bytes_ = region_->bytes;
  const std::uint64_t offset = address - base_;
  if (offset < bytes_ && offset + bytes <= bytes_) return;
  warp_->fail(Fault::OutOfBounds, *instruction_, lane,
              fmt::format("{} {} bytes, {}", verb_, bytes,
                          describe_miss(static_cast<std::int64_t>(offset - region_->lead()),
                                        bytes_ - region_->lead(), *region_->name)));
}

Value Access::spill(unsigned lane, const Place& place, unsigned at, unsigned bytes, Value value,
                    Slot from) const {
  const Allocation& allocation = *place.region->allocation;
  if (allocation.is_mapped) return {value.bits};
  if (!allocation.is_output) return value;
  auto& spills = warp_->grid().session().spills;
  if (std::ranges::count(spills, instruction_, &Session::Spill::store) < kSpillsKept) {
    const std::string what = from != 0 && has(warp_->unwritten_lanes(from), lane)
                                 ? warp_->unwritten_value(from)
                                 : "a value that was never written";
    spills.push_back({instruction_, place.data + at, bytes,
                      fmt::format("{} stores in {} {} ({})", warp_->where(instruction_->site),
                                  allocation.name, what, warp_->who(lane))});
  }
  // Junk can be right by luck, or near enough. These bits make a huge number in any type.
  return {value.bits ^ (value.unwritten & (0x7e7e'7e7e'7e7e'7e7e ^ value.bits)), value.unwritten};
}

void Access::misaligned(unsigned lane, std::uint64_t address, unsigned alignment) const {
  warp_->fail(Fault::Misaligned, *instruction_, lane,
              fmt::format("{} at an address that is {} past a multiple of {}", verb_, address % alignment,
                          alignment));
}

void Access::race(unsigned lane, const Place& place, Record earlier, Record now) const {
  const bool is_same_block = order_->block_of(earlier) == order_->block_of(now);
  const bool is_same_warp = is_same_block && thread_of(earlier) / kLanes == warp_->clock.index;
  const char* missing = is_same_warp ? "no __syncwarp" : is_same_block ? "no barrier" : "no fence and flag";
  std::pair<Record, std::string> sides[] = {
      {earlier, warp_->grid().who(order_->block_of(earlier), thread_of(earlier))}, {now, warp_->who(lane)}};
  // The writer comes first, whichever ran first.
  if (touch_of(earlier) < Touch::StrongWrite) std::swap(sides[0], sides[1]);
  throw Violation(place.region->space == Space::Shared ? Fault::SharedRace : Fault::GlobalRace,
                  "{} {} what {} {}, with {} between (byte {} of {}; {} and {})",
                  warp_->where(site_of(sides[0].first)), verb_of(sides[0].first),
                  warp_->where(site_of(sides[1].first)), verb_of(sides[1].first), missing,
                  place.offset - place.region->lead(), *place.region->name, sides[0].second, sides[1].second);
}

}  // namespace lockstep::ptx
