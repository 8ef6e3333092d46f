// RMSNorm with template arguments for `lockstep search` to choose: a team of lanes takes a row, in vectors.
#include <cmath>
#include <lockstep/space.hpp>

#include "kernels/simt/simt.h"

namespace {

using namespace lockstep;

template <int Lanes, int Width>
struct RmsNormKernel {
  static constexpr unsigned kMaxThreads = simt::kWarpSize;
  static constexpr std::int64_t kRowsOfABlock = simt::kWarpSize / Lanes;

  struct alignas(Width * sizeof(float)) Vector {
    float at[Width];
  };

  const Vector* x;
  const Vector* w;
  Vector* y;
  std::int64_t rows;
  std::int64_t vectors;  ///< Of a row.
  float eps;

  SIMT_DEVICE void run() const {
    const std::int64_t row = simt::block_index() * kRowsOfABlock + simt::lane_index() / Lanes;
    const std::int64_t first = row < rows ? simt::lane_index() % Lanes : vectors;
    float squares = 0;
    for (std::int64_t i = first; i < vectors; i += Lanes) {
      const Vector values = x[row * vectors + i];
      for (const float value : values.at) squares += value * value;
    }
    for (unsigned distance = 1; distance < Lanes; distance *= 2)
      squares += simt::shuffle_xor(squares, distance);
    const float scale = 1 / sqrtf(squares / static_cast<float>(vectors * Width) + eps);
    for (std::int64_t i = first; i < vectors; i += Lanes) {
      Vector values = x[row * vectors + i];
      const Vector weights = w[i];
      for (int j = 0; j < Width; ++j) values.at[j] = values.at[j] * scale * weights.at[j];
      y[row * vectors + i] = values;
    }
  }
};

struct RmsNorm {
  template <int Lanes, int Width>
    requires(Lanes* Width >= 8)
  void operator()(const plugin::Call& call) const {
    plugin::unsupported_unless(call.integer("cols") % Width == 0, "a row must be whole vectors");
    const std::int64_t rows = call.integer("rows");
    if (call.planning() || rows == 0) return;
    using Kernel = RmsNormKernel<Lanes, Width>;
    using Vector = typename Kernel::Vector;
    simt::Launcher launcher(call.stream());
    launcher.launch(
        {(rows - 1) / Kernel::kRowsOfABlock + 1, simt::kWarpSize},
        Kernel{call.input(0).data<Vector>(), call.input(1).data<Vector>(), call.output(0).data<Vector>(),
               rows, call.integer("cols") / Width, static_cast<float>(call.real("eps"))});
    if (!launcher.status().ok()) throw std::runtime_error(launcher.status().message);
  }
};

plugin::Operation rms_norm() {
  plugin::Operation operation = plugin::over_space(
      "rms_norm", RmsNorm{}, plugin::Parameter<4, 8, 32>{"LANES"}, plugin::Parameter<1, 2, 4>{"WIDTH"});
  operation.declaration = R"({"alignment": 16})";
  return operation;
}

}  // namespace

LOCKSTEP_PLUGIN("my_rms_norm", rms_norm())
