// vLLM's two kernels for sparse attention. The engine takes the first up to 64 rows; a benchmark times both.
#include "operations/peers/engines/engine.cuh"
#include "ops.h"

namespace lockstep::benchmarks {
namespace {

constexpr std::int64_t kWorkspaceBytes = 1 << 20;

void select(Scores scores) {
  using torch::headeronly::ScalarType;
  using torch::stable::Tensor;
  const bool is_cooperative = scores.call.algorithm() == "cooperative";
  plugin::unsupported_unless(!is_cooperative || scores.rows <= 64, "cooperative takes up to 64 rows");
  Tensor workspace{scores.workspace.take<char>(kWorkspaceBytes), ScalarType::Byte, {kWorkspaceBytes}};
  if (scores.call.planning()) return;
  Tensor indices{scores.indices, ScalarType::Int, {scores.rows, scores.k}, scores.k};
  get_current_cuda_stream() = scores.stream;
  (is_cooperative ? cooperative_topk : persistent_topk)(
      {scores.data,
       scores.is_bfloat16 ? ScalarType::BFloat16 : ScalarType::Float,
       {scores.rows, scores.cols},
       scores.stride},
      {scores.lengths, ScalarType::Int, {scores.rows}}, indices, workspace, scores.k, scores.cols);
}

const Engine kVllm{.run = select,
                   .limits = R"("k":[512,1024,2048],"pitch_alignment":16,)",
                   .algorithms = {"cooperative", "persistent"}};

}  // namespace
}  // namespace lockstep::benchmarks

LOCKSTEP_PLUGIN("vllm", lockstep::benchmarks::kVllm.topk(), lockstep::benchmarks::kVllm.segmented_topk())
