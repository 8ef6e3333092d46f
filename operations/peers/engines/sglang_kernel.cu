// SGLang's topk_v2 takes its dtype from a macro, so this file is built once for each.
#include <deepseek_v4/topk_v2.cuh>

#include "operations/peers/engines/sglang.cuh"

namespace lockstep::benchmarks {

using Kernel = sglang::TopKKernel</*kUsePDL=*/true>;

template <>
void Sglang<sglang::score_t>::plan(const TvmScores& scores, const TvmTensor& metadata) {
  Kernel::plan(scores.lengths, metadata, /*static_cluster_threshold=*/-1);
}

template <>
void Sglang<sglang::score_t>::select(const TvmScores& scores, const TvmTensor& metadata) {
  Kernel::transform_paged(scores.data, scores.lengths, /*page_table=*/{}, scores.indices, /*page_size=*/1,
                          metadata, /*raw_indices=*/{});
}

}  // namespace lockstep::benchmarks
