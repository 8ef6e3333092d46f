// cub::DeviceBatchedTopK, at its quickest: unsorted, with any order among ties.
#include <cub/device/device_batched_topk.cuh>
#include <cuda/iterator>

#include "operations/peers/engines/engine.cuh"

namespace lockstep::benchmarks {
namespace {

constexpr int kMaxBlockLength = 8192;
constexpr int kMaxLength = 1 << 21;

/// CUB picks its kernel by a bound on the length that is known when compiling.
template <int Bound, class Score>
void select_within(Scores& scores, const Score* data) {
  namespace execution = cuda::execution;
  const auto rows_of = [](auto* first, std::int64_t stride) {
    return cuda::make_strided_iterator(cuda::make_counting_iterator(first), stride);
  };
  const auto requirements =
      execution::require(execution::determinism::not_guaranteed, execution::tie_break::unspecified,
                         execution::output_ordering::unsorted);
  scores.workspace.run([&](void* scratch, std::size_t& bytes) {
    return cub::DeviceBatchedTopK::MaxPairs(
        scratch, bytes, rows_of(data, scores.stride), cuda::make_constant_iterator(cuda::discard_iterator{}),
        cuda::make_constant_iterator(cuda::make_counting_iterator(0)), rows_of(scores.indices, scores.k),
        cuda::args::deferred_sequence{scores.lengths, cuda::args::bounds<0, Bound>(),
                                      cuda::args::bounds(0, static_cast<int>(scores.cols))},
        cuda::args::immediate{static_cast<int>(scores.k), cuda::args::bounds<1, Bound>()},
        cuda::args::immediate{scores.rows},
        cuda::std::execution::env{requirements, cuda::stream_ref{scores.stream}});
  });
}

void select(Scores scores) {
  const std::int64_t bound = std::max(scores.cols, scores.k);
  plugin::unsupported_unless(bound <= kMaxLength, "CUB takes rows of up to 2^21");
  scores.with_data([&](const auto* data) {
    bound <= kMaxBlockLength ? select_within<kMaxBlockLength>(scores, data)
                             : select_within<kMaxLength>(scores, data);
  });
}

const Engine kCub{.run = select, .limits = R"("k":{"min":1},)"};

}  // namespace
}  // namespace lockstep::benchmarks

LOCKSTEP_PLUGIN("cub_batched", lockstep::benchmarks::kCub.topk(), lockstep::benchmarks::kCub.segmented_topk())
