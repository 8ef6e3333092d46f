#include "harness/ptx/machine/specials.h"

#include "harness/ptx/machine/grid.h"
#include "harness/ptx/memory/addresses.h"

namespace lockstep::ptx {
namespace {

using U64 = std::uint64_t;
using W = const Warp&;

const LaunchShape& shape(W warp) {
  return warp.grid().shape();
}

template <U64 Value>
U64 fixed(W /*warp*/, unsigned /*lane*/, unsigned /*axis*/) {
  return Value;
}

struct Entry {
  std::string_view name;
  decltype(Special::value) value;
};

// Cooperative groups keep their scratch space for tiles of several warps here.
constexpr U64 kReserved = shared_address(kReservedShared);

constexpr Entry kSpecials[] = {
    {"%tid",
     [](W w, unsigned lane, unsigned axis) -> U64 {
       return coordinate(w.thread(lane), shape(w).block, axis);
     }},
    {"%ntid", [](W w, unsigned, unsigned axis) -> U64 { return shape(w).block[axis]; }},
    {"%ctaid", [](W w, unsigned, unsigned axis) -> U64 { return w.block().position[axis]; }},
    {"%nctaid", [](W w, unsigned, unsigned axis) -> U64 { return shape(w).grid[axis]; }},
    {"%laneid", [](W, unsigned lane, unsigned) -> U64 { return lane; }},
    {"%warpid", [](W w, unsigned, unsigned) -> U64 { return w.clock.index; }},
    {"%lanemask_eq", [](W, unsigned lane, unsigned) -> U64 { return bit(lane); }},
    {"%lanemask_lt", [](W, unsigned lane, unsigned) { return low_bits(lane); }},
    {"%lanemask_le", [](W, unsigned lane, unsigned) { return low_bits(lane + 1); }},
    {"%lanemask_gt", [](W, unsigned lane, unsigned) { return ~low_bits(lane + 1); }},
    {"%lanemask_ge", [](W, unsigned lane, unsigned) { return ~low_bits(lane); }},
    {"%smid", [](W w, unsigned, unsigned) -> U64 { return w.block().number % card::kMultiprocessors; }},
    {"%clusterid",
     [](W w, unsigned, unsigned axis) -> U64 { return w.block().position[axis] / shape(w).cluster[axis]; }},
    {"%nclusterid",
     [](W w, unsigned, unsigned axis) -> U64 { return shape(w).grid[axis] / shape(w).cluster[axis]; }},
    {"%cluster_ctaid",
     [](W w, unsigned, unsigned axis) -> U64 { return w.block().position[axis] % shape(w).cluster[axis]; }},
    {"%cluster_nctaid", [](W w, unsigned, unsigned axis) -> U64 { return shape(w).cluster[axis]; }},
    {"%cluster_ctarank", [](W w, unsigned, unsigned) -> U64 { return w.block().rank; }},
    {"%cluster_nctarank", [](W w, unsigned, unsigned) { return volume(shape(w).cluster); }},
    {"%is_explicit_cluster", [](W w, unsigned, unsigned) -> U64 { return w.grid().has_clusters() ? 1 : 0; }},
    {"%dynamic_smem_size", [](W w, unsigned, unsigned) -> U64 { return shape(w).shared_bytes; }},
    {"%total_smem_size",
     [](W w, unsigned, unsigned) -> U64 { return shape(w).shared_bytes + w.program().static_shared_bytes; }},
    // The toolkit's header for cooperative groups finds the grid's barrier through these two.
    {"%envreg1", [](W w, unsigned, unsigned) { return w.grid().barrier_address() >> 32; }},
    {"%envreg2", [](W w, unsigned, unsigned) { return w.grid().barrier_address(); }},
    {"%reserved_smem_offset_1", fixed<kReserved>},
    {"%nwarpid", fixed<card::kMultiprocessorThreads / kLanes>},
    {"%nsmid", fixed<card::kMultiprocessors>},
    {"WARP_SZ", fixed<kLanes>}};

}  // namespace

std::optional<Special> special_named(std::string_view name) {
  unsigned axis = 0;
  if (name.ends_with(".x") || name.ends_with(".y") || name.ends_with(".z")) {
    axis = static_cast<unsigned>(name.back() - 'x');
    name.remove_suffix(2);
  }
  for (const Entry& entry : kSpecials) {
    if (entry.name == name) return Special{0, entry.value, axis};
  }
  return std::nullopt;
}

}  // namespace lockstep::ptx
