// FlashInfer's own radix and filtered kernels, between which it chooses. Its route through CUB is
// cub_batched.cu.
#include <flashinfer/math.cuh>
#include <flashinfer/topk.cuh>

#include "operations/peers/engines/engine.cuh"

namespace lockstep::benchmarks {
namespace {

constexpr std::size_t kStateBytes = 1 << 20;

void select(Scores scores) {
  using namespace flashinfer::sampling;
  plugin::unsupported_unless(scores.stride == scores.cols, "the rows have gaps");
  auto* states = reinterpret_cast<RadixRowState*>(scores.workspace.take<char>(kStateBytes));
  // The kernel adds these to each row's indices. They are zero.
  const auto* offsets = scores.workspace.take<std::int32_t>(scores.rows);
  if (scores.call.planning()) return;
  scores.with_data([&](auto* data) {
    check(TopKRaggedTransformDispatch(data, scores.indices, offsets, scores.lengths,
                                      /*row_starts=*/static_cast<const std::int32_t*>(nullptr), scores.rows,
                                      scores.k, scores.cols, states, /*deterministic=*/false,
                                      TopKTieBreak::None, scores.stream));
  });
}

const Engine kFlashInfer{.run = select, .limits = R"("k":{"min":1},)"};

}  // namespace
}  // namespace lockstep::benchmarks

LOCKSTEP_PLUGIN("flashinfer", lockstep::benchmarks::kFlashInfer.topk(),
                lockstep::benchmarks::kFlashInfer.segmented_topk())
