// Declares RMSNorm from C++. rms_norm_kernel.cu implements it.
#include <lockstep/eigen.hpp>
#include <lockstep/operation.hpp>

namespace {

using namespace lockstep::plugin;

constexpr const char* kRmsNorm = R"({
  "name": "rms_norm",
  "signature": "x: T[rows, cols], w: T[cols] -> T[rows, cols]",
  "attributes": {"eps": 1e-6},
  "limits": {"T": "float32", "cols": {"min": 1}}})";

const auto reference = []<class Real>(const Call& call, Real) {
  const auto x = as_matrix<Real>(call.input(0));
  const auto scale = (x.square().rowwise().mean() + static_cast<Real>(call.real("eps"))).rsqrt().eval();
  as_matrix<Real>(call.output(0)) = (x.colwise() * scale).rowwise() * as_row<Real>(call.input(1));
};

}  // namespace

LOCKSTEP_OPERATIONS({kRmsNorm, reference})
