// SGLang's topk_v2, in its default mode: exact, with any order among ties. It plans once a step, which is not
// timed. And its kernel for short bfloat16 rows.
#include <deepseek_v4/topk_bf16_small.cuh>

#include "operations/peers/engines/sglang.cuh"

namespace lockstep::benchmarks {
namespace {

/// It overwrites the rest of a row's last vector. The adapter puts that back, so that the check of the inputs
/// holds for all else.
constexpr unsigned kVectorBytes = 16;

template <class Score>
__global__ void copy_tails(Score* data, std::int64_t stride, const std::int32_t* lengths, Score* saved,
                           bool restores) {
  const unsigned column = lengths[blockIdx.x] / blockDim.x * blockDim.x + threadIdx.x;
  if (column < lengths[blockIdx.x] || lengths[blockIdx.x] % blockDim.x == 0) return;
  Score& own = data[blockIdx.x * stride + column];
  Score& copy = saved[blockIdx.x * blockDim.x + threadIdx.x];
  (restores ? own : copy) = restores ? copy : own;
}

/// It has no way round its page table. One page, which is page 0, changes no index.
void select_from_short_rows(Scores& scores) {
  constexpr unsigned kMaxLength = sglang::TopKBF16Config::kMaxSeqLen;
  plugin::unsupported_unless(scores.is_bfloat16 && scores.cols <= kMaxLength,
                             "it takes up to 16,384 bfloat16");
  const TvmTensor pages(scores.workspace.take<int>(scores.rows), kTvmInt, {scores.rows, 1}, {1, 1});
  if (scores.call.planning()) return;
  const TvmScores tensors(scores);
  sglang::TopKBF16Kernel</*kPDL=*/true>::transform(tensors.data, tensors.lengths, pages, tensors.indices,
                                                   kMaxLength);
}

enum class Step { Prepare, Run, Collect };

template <Step Which>
void take_step(Scores scores) {
  const TvmTensor metadata(scores.workspace.take<int>(2 * (scores.rows + 1)), kTvmInt, {scores.rows + 1, 2},
                           {2, 1});
  void* tails = scores.workspace.take<char>(scores.rows * kVectorBytes);
  if (Which == Step::Run && scores.call.algorithm() == "bf16_small") return select_from_short_rows(scores);
  if (scores.call.planning()) return;
  scores.with_data([&]<class Score>(Score* data) {
    if (Which == Step::Run) return Sglang<Score>::select(TvmScores(scores), metadata);
    if (Which == Step::Prepare) Sglang<Score>::plan(TvmScores(scores), metadata);
    copy_tails<<<scores.rows, kVectorBytes / sizeof(Score), 0, scores.stream>>>(
        data, scores.stride, scores.lengths, static_cast<Score*>(tails), Which == Step::Collect);
  });
}

const Engine kSglang{.run = take_step<Step::Run>,
                     .limits = R"("k":{"min":1,"max":2048},"pitch_alignment":16,)",
                     .algorithms = {"topk_v2", "bf16_small"},
                     .prepare = take_step<Step::Prepare>,
                     .collect = take_step<Step::Collect>};

}  // namespace
}  // namespace lockstep::benchmarks

LOCKSTEP_PLUGIN("sglang", lockstep::benchmarks::kSglang.topk(),
                lockstep::benchmarks::kSglang.segmented_topk())
