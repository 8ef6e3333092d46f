// A top-1 kernel with a planted bug, and the plugin that lets lockstep find it. docs/testing.md walks through
// it. The kernel is written on kernels/simt so that it runs without a GPU too; plain CUDA works the same way.
#include <cfloat>
#include <lockstep/plugin.hpp>

#include "kernels/simt/simt.h"

namespace {

using namespace lockstep;

/// A warp a row.
struct ArgmaxKernel {
  static constexpr unsigned kMaxThreads = simt::kWarpSize;
  const float* input;
  int cols;
  int* indices;

  SIMT_DEVICE void run() const {
    const float* row = input + std::int64_t{simt::block_index()} * cols;
    float best = -FLT_MAX;  // The bug: a row that holds nothing above this has no winner.
    int winner = -1;
    for (auto column = static_cast<int>(simt::lane_index()); column < cols; column += simt::kWarpSize) {
      if (row[column] > best) {
        best = row[column];
        winner = column;
      }
    }
    for (unsigned distance = 1; distance < simt::kWarpSize; distance *= 2) {
      const int other = simt::shuffle_xor(winner, distance);
      if (other >= 0 && (winner < 0 || row[other] > row[winner])) winner = other;
    }
    if (simt::lane_index() == 0) indices[simt::block_index()] = winner;
  }
};

void argmax(const plugin::Call& call) {
  if (call.planning()) return;
  const plugin::Tensor data = call.input(0);
  simt::Launcher launcher(call.stream());
  launcher.launch(
      {data.rows(), simt::kWarpSize},
      ArgmaxKernel{data.data<float>(), static_cast<int>(data.cols()), call.output(1).data<int>()});
  if (!launcher.status().ok()) throw std::runtime_error(launcher.status().message);
}

constexpr const char* kDeclaration = R"({"dtypes": "float32", "k": 1, "largest": true, "index_dtype": "int32",
    "row_stride": false, "nan": false, "returns": "indices", "ties": "any", "rejects_bad_input": false})";

}  // namespace

LOCKSTEP_PLUGIN("argmax", {.op = "topk", .function = argmax, .declaration = kDeclaration})
