#include "operations/common/shapes.h"

namespace lockstep::benchmarks {

OperationShapes concat_shapes() {
  return shapes_of_parts("concat");
}

}  // namespace lockstep::benchmarks
