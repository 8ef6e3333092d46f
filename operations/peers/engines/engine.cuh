// What the adapters of the engines' top-k kernels share. Those all take padded rows with an int32 length
// each, and give the int32 indices of the largest scores, unsorted.
#pragma once

#include <cuda_bf16.h>

#include <string>

#include "operations/peers/support.cuh"

namespace lockstep::benchmarks {

/// A call of topk, or of segmented_topk on prefixes of rows. The pointers are null while planning.
struct Scores {
  const plugin::Call& call;
  Carver workspace{call};
  plugin::Tensor tensor = call.input(0);
  void* data = tensor.data();
  bool is_bfloat16 = tensor.dtype() == DType::BFloat16;
  std::int64_t rows = tensor.rows();
  std::int64_t cols = tensor.cols();
  std::int64_t stride = tensor.row_stride();
  std::int64_t k = call.integer("k");
  /// Whether the lengths can differ from `cols`.
  bool is_ragged = call.input_count() > 1;
  std::int32_t* lengths = workspace.take<std::int32_t>(rows);
  std::int32_t* indices = call.output(1).data<std::int32_t>();
  cudaStream_t stream = call.stream();

  /// Calls `function(data)` with a typed pointer.
  template <class Function>
  void with_data(Function function) const {
    is_bfloat16 ? function(static_cast<__nv_bfloat16*>(data)) : function(static_cast<float*>(data));
  }
};

struct Engine {
  using Step = void (*)(Scores);

  /// Also called to plan.
  Step run;
  /// Declaration keys beyond the common ones, each followed by a comma.
  std::string limits;
  std::vector<std::string> algorithms = {"auto"};
  Step prepare = nullptr;
  Step collect = nullptr;

  [[nodiscard]] plugin::Operation topk() const { return operation("topk", R"("rows":{"min":1},)"); }
  [[nodiscard]] plugin::Operation segmented_topk() const {
    return operation("segmented_topk",
                     R"("segments":"prefixes","segment_count":{"min":1},"spare_slots":"any",)");
  }

 private:
  [[nodiscard]] plugin::Operation operation(const char* op, const char* own_limits) const;
};

static __global__ void write_lengths(const std::int64_t* bounds, std::int64_t cols, std::int32_t* lengths) {
  const std::int64_t row = blockIdx.x;
  lengths[row] = static_cast<std::int32_t>(bounds == nullptr ? cols : bounds[2 * row + 1] - bounds[2 * row]);
}

inline plugin::Operation Engine::operation(const char* op, const char* own_limits) const {
  const auto step = [](Step function) {
    return [function](const plugin::Call& call) {
      plugin::unsupported_unless(call.input(0).size() > 0, "there are no scores");
      if (function != nullptr) function({call});
      if (!call.planning()) check(cudaGetLastError());
    };
  };
  // An engine has its lengths already, and zeroes its workspace once.
  const auto prepare_all = [prepare_own = step(prepare)](const plugin::Call& call) {
    const Scores scores{call};
    check(cudaMemsetAsync(call.workspace().data, 0, call.workspace().bytes, scores.stream));
    write_lengths<<<scores.rows, 1, 0, scores.stream>>>(
        scores.is_ragged ? call.input(1).data<const std::int64_t>() : nullptr, scores.cols, scores.lengths);
    prepare_own(call);
  };
  return {.op = op,
          .function = step(run),
          .algorithms = algorithms,
          .declaration = "{" + limits + own_limits + R"("dtypes":["float32","bfloat16"],"values":[0,1],
              "largest":true,"sorted":false,"index_dtype":"int32","returns":"indices","ties":"any","nan":false,
              "zero_order":"bits","alignment":128,"rejects_bad_input":false})",
          .collect = step(collect),
          .prepare = prepare_all};
}

}  // namespace lockstep::benchmarks
