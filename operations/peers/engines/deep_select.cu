// DeepSelect as SGLang ships it. Its Python chooses among these configurations, and by these rules.
#include <deep_select/entry.cuh>
#include <occupancy/cluster_probe.cuh>

#include "operations/peers/engines/tvm_tensor.cuh"

namespace lockstep::benchmarks {
namespace {

using sglang::deep_select::TopkCluster;
using sglang::deep_select::TopkNormal;
using Half = sglang::bf16_t;

template <class Score, unsigned MaxK, unsigned Threads, unsigned Occupancy, unsigned Threshold,
          unsigned Depth, unsigned ClusterSize = 1>
using Config = TopkSelectConfig<Score, std::int32_t, false, false, false, MaxK, Threads, Occupancy,
                                16 * Threads, Threshold, Depth, 512, ClusterSize>;

template <class Kernel>
void launch(const Scores& scores) {
  const TvmScores tensors(scores);
  tvm::ffi::Optional<tvm::ffi::TensorView> ends;
  if (scores.is_ragged) ends = tvm::ffi::TensorView(tensors.lengths);
  Kernel::topk(tensors.data, {}, tensors.indices, {}, ends, {}, {}, /*page_size=*/0, scores.k,
               /*input_storage_bytes=*/INT64_MAX, /*idx_oob_fill_value=*/-1, /*value_oob_fill_value=*/0,
               /*abort_when_nan_found=*/false);
}

template <unsigned Size>
bool launch_if_clusters_fit(const Scores& scores) {
  static const std::int64_t most_rows = sglang::get_max_active_clusters(Size, 1);
  if (scores.rows <= most_rows) launch<TopkCluster<Config<Half, 1024, 512, 1, 4096, 5, Size>>>(scores);
  return scores.rows <= most_rows;
}

void select(Scores scores) {
  plugin::unsupported_unless(scores.cols < MAX_VOCAB_SIZE, "the rows are too long");
  if (scores.call.planning()) return;
  if (!scores.is_bfloat16) {
    if (scores.k <= 512) return launch<TopkNormal<Config<float, 512, 512, 1, 4096, 3>>>(scores);
    if (scores.k <= 1024) return launch<TopkNormal<Config<float, 1024, 512, 1, 4096, 3>>>(scores);
    return launch<TopkNormal<Config<float, 4096, 256, 1, 4096, 3>>>(scores);
  }
  if (scores.k > 1024) return launch<TopkNormal<Config<Half, 4096, 512, 1, 4096, 3>>>(scores);
  if (scores.cols > 16384 && (launch_if_clusters_fit<16>(scores) || launch_if_clusters_fit<8>(scores) ||
                              launch_if_clusters_fit<4>(scores) || launch_if_clusters_fit<3>(scores) ||
                              launch_if_clusters_fit<2>(scores)))
    return;
  if (scores.k > 512)
    return launch<TopkNormal<Config<Half, 1024, 512, 1, 4096, 5>, Config<Half, 1024, 256, 2, 4096, 3>>>(
        scores);
  launch<TopkNormal<Config<Half, 512, 512, 1, 4096, 5>, Config<Half, 512, 256, 2, 4096, 4>,
                    Config<Half, 512, 256, 3, 2048, 2>>>(scores);
}

const Engine kDeepSelect{.run = select,
                         .limits = R"("k":{"min":8,"max":4096,"multiple_of":8},"pitch_alignment":128,)"};

}  // namespace
}  // namespace lockstep::benchmarks

LOCKSTEP_PLUGIN("deep_select", lockstep::benchmarks::kDeepSelect.topk(),
                lockstep::benchmarks::kDeepSelect.segmented_topk())
