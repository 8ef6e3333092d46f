#include "operations/common/shapes.h"

namespace lockstep::benchmarks {
namespace {

Workload random_dynamic_stitch(ShapeDraws& draws) {
  const RandomSlices slices(draws, 256);
  const char* unique = draws.pick({true, false}) ? " unique=1" : "";
  return make_workload("dynamic_stitch", draws.any_dtype(), slices.words() + unique);
}

}  // namespace

OperationShapes dynamic_stitch_shapes() {
  return {.sizes = {{{"dynamic_stitch", "float32", "width=1 parts=4 unique=1", "rows"}, 8},
                    {{"dynamic_stitch", "float32", "width=33 parts=4", "rows"}, 136, 1, true}},
          .random = random_dynamic_stitch};
}

}  // namespace lockstep::benchmarks
