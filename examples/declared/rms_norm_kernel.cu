// RMSNorm in CUDA C++, a warp a row. It is written on kernels/simt so that it runs without a GPU too; plain
// CUDA works the same way.
#include <cmath>
#include <lockstep/plugin.hpp>

#include "kernels/simt/simt.h"

namespace {

using namespace lockstep;

struct RmsNormKernel {
  static constexpr unsigned kMaxThreads = simt::kWarpSize;
  const float* x;
  const float* w;
  float* y;
  std::int64_t cols;
  float eps;

  SIMT_DEVICE void run() const {
    const std::int64_t first = simt::block_index() * cols;
    float squares = 0;
    for (std::int64_t column = simt::lane_index(); column < cols; column += simt::kWarpSize)
      squares += x[first + column] * x[first + column];
    for (unsigned distance = 1; distance < simt::kWarpSize; distance *= 2)
      squares += simt::shuffle_xor(squares, distance);
    const float scale = 1 / sqrtf(squares / static_cast<float>(cols) + eps);
    for (std::int64_t column = simt::lane_index(); column < cols; column += simt::kWarpSize)
      y[first + column] = x[first + column] * scale * w[column];
  }
};

void rms_norm(const plugin::Call& call) {
  if (call.planning() || call.integer("rows") == 0) return;
  simt::Launcher launcher(call.stream());
  launcher.launch(
      {call.integer("rows"), simt::kWarpSize},
      RmsNormKernel{call.input(0).data<float>(), call.input(1).data<float>(), call.output(0).data<float>(),
                    call.integer("cols"), static_cast<float>(call.real("eps"))});
  if (!launcher.status().ok()) throw std::runtime_error(launcher.status().message);
}

}  // namespace

LOCKSTEP_PLUGIN("my_rms_norm", {.op = "rms_norm", .function = rms_norm})
