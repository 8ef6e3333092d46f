#include "operations/common/shapes.h"

namespace lockstep::benchmarks {

OperationShapes split_v_shapes() {
  return shapes_of_parts("split_v");
}

}  // namespace lockstep::benchmarks
