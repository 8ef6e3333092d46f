// Searchsorted and bucketize on Thrust's vectorised bounds.
#include <thrust/binary_search.h>
#include <thrust/system/cuda/execution_policy.h>

#include "operations/peers/support.cuh"

namespace lockstep::benchmarks {
namespace {

template <class T>
void find_bounds(const plugin::Call& call, const plugin::Tensor& table, const plugin::Tensor& queries,
                 bool left) {
  call.set_chosen(left ? "lower_bound" : "upper_bound");
  if (call.planning()) return;
  const auto policy = thrust::cuda::par_nosync.on(call.stream());
  const T* entries = table.data<const T>();
  const T* first = queries.data<const T>();
  auto* positions = call.output(0).data<std::int32_t>();
  if (left) {
    thrust::lower_bound(policy, entries, entries + table.size(), first, first + queries.size(), positions);
  } else {
    thrust::upper_bound(policy, entries, entries + table.size(), first, first + queries.size(), positions);
  }
}

void searchsorted(const plugin::Call& call) {
  const auto find = call.input(0).dtype() == DType::Float32 ? find_bounds<float> : find_bounds<std::int64_t>;
  find(call, call.input(0), call.input(1), call.integer("side") == 0);
}

}  // namespace

plugin::Operation thrust_searchsorted() {
  return {
      "searchsorted",
      searchsorted,
      {"auto"},
      R"({"dtypes":["float32","int64"],"tables":1,"index_dtype":"int32","nan":false,"rejects_bad_input":false})"};
}

plugin::Operation thrust_bucketize() {
  return {"bucketize",
          [](const plugin::Call& call) { find_bounds<float>(call, call.input(1), call.input(0), false); },
          {"auto"},
          R"({"dtypes":"float32","nan":false,"rejects_bad_input":false})"};
}

}  // namespace lockstep::benchmarks
