// `scatter`: where every row has one writer, slices go straight to their rows in one launch. The inputs
// advance together, so that narrow slices bound for one sector of the output meet in the L2 cache.
#include "kernels/dynamic_stitch/stitch.h"

namespace lockstep::inline LOCKSTEP_TARGET::stitch {
namespace {

struct ScatterRouter {
  struct Fetched {
    const std::byte* source;
    std::int64_t row;
  };
  Stitch stitch;

  [[nodiscard]] SIMT_DEVICE Fetched fetch(std::int64_t slice) const {
    const Input* input = stitch.inputs.find(slice);
    return {stitch.source(input, slice), input->indices.load(slice - input->first)};
  }

  [[nodiscard]] SIMT_DEVICE Route route(std::int64_t /*slice*/, const Fetched& fetched) const {
    return {fetched.source,
            stitch.check_row(fetched.row) ? stitch.output + fetched.row * stitch.slice_bytes : nullptr};
  }
};

}  // namespace

void scatter(const Stitch& stitch, Execution& execution) {
  copy_slices(ScatterRouter{stitch}, stitch.slices, stitch.slice_bytes, stitch.widest_unit,
              stitch.inputs.count, execution);
}

}  // namespace lockstep::inline LOCKSTEP_TARGET::stitch
