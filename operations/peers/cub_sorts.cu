// Top-k as CUB's users write it: number the elements, sort every row, and slice.
#include <cuda_bf16.h>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/transform_iterator.h>

#include <cub/device/device_for.cuh>
#include <cub/device/device_segmented_radix_sort.cuh>
#include <cub/device/device_segmented_sort.cuh>

#include "operations/peers/support.cuh"

namespace lockstep::benchmarks {
namespace {

/// Where row i starts: from CSR offsets or, without them, in a matrix.
struct RowStart {
  const std::int64_t* offsets;
  int cols;

  __host__ __device__ int operator()(int row) const {
    return offsets != nullptr ? static_cast<int>(offsets[row]) : row * cols;
  }
};

struct Number {
  int* positions;

  __device__ void operator()(int i) const { positions[i] = i; }
};

template <class T>
struct Slice {
  RowStart start;
  int k;
  const T* sorted;
  const int* positions;
  T* values;
  int* indices;

  __device__ void operator()(int slot) const {
    const int begin = start(slot / k);
    const int source = begin + slot % k;
    const bool spare = source >= start(slot / k + 1);
    values[slot] = spare ? T(0.0F) : sorted[source];
    indices[slot] = spare ? -1 : positions[source] - begin;
  }
};

template <class T, bool Radix>
void sort_and_slice(const plugin::Call& call, RowStart start) {
  const plugin::Tensor data = call.input(0);
  const plugin::Tensor values = call.output(0);
  plugin::unsupported_unless(data.size() < INT32_MAX / 2 && values.size() < INT32_MAX / 2,
                             "this adapter counts in int");
  if (values.size() == 0) return;
  const auto count = static_cast<int>(data.size());
  const auto rows = static_cast<int>(values.rows());
  const auto starts = thrust::make_transform_iterator(thrust::counting_iterator<int>(0), start);

  Carver carver(call);
  T* sorted = carver.take<T>(count);
  int* positions = carver.take<int>(count);
  int* sorted_positions = carver.take<int>(count);
  if (!call.planning()) check(cub::DeviceFor::Bulk(count, Number{positions}, call.stream()));
  carver.run([&](void* scratch, std::size_t& bytes) {
    if constexpr (Radix) {
      return cub::DeviceSegmentedRadixSort::SortPairsDescending(
          scratch, bytes, data.data<const T>(), sorted, positions, sorted_positions, count, rows, starts,
          starts + 1, 0, 8 * sizeof(T), call.stream());
    } else {
      return cub::DeviceSegmentedSort::StableSortPairsDescending(scratch, bytes, data.data<const T>(), sorted,
                                                                 positions, sorted_positions, count, rows,
                                                                 starts, starts + 1, call.stream());
    }
  });
  if (call.planning()) return;
  const Slice<T> slice{start,
                       static_cast<int>(values.cols()),
                       sorted,
                       sorted_positions,
                       values.data<T>(),
                       call.output(1).data<int>()};
  check(cub::DeviceFor::Bulk(static_cast<int>(values.size()), slice, call.stream()));
}

void sort_rows(const plugin::Call& call, RowStart start) {
  const DType dtype = call.input(0).dtype();
  const bool radix =
      call.algorithm() == "segmented_radix_sort" || (call.algorithm() == "auto" && dtype != DType::Float32);
  call.set_chosen(radix ? "segmented_radix_sort" : "segmented_sort");
  plugin::unsupported_unless(radix || dtype == DType::Float32, "segmented_sort is built for float32 only");
  if (!radix) return sort_and_slice<float, false>(call, start);
  if (dtype == DType::Float32) return sort_and_slice<float, true>(call, start);
  if (dtype == DType::BFloat16) return sort_and_slice<__nv_bfloat16, true>(call, start);
  sort_and_slice<std::int64_t, true>(call, start);
}

}  // namespace

plugin::Operation cub_topk() {
  std::vector<std::string> algorithms{"auto", "segmented_sort", "segmented_radix_sort"};
  if (has_device_topk()) algorithms.emplace_back("device_topk");
  const auto function = [](const plugin::Call& call) {
    const plugin::Tensor data = call.input(0);
    const bool suits_device_topk =
        has_device_topk() && data.rows() == 1 && !call.flag("sorted") && data.dtype() == DType::Float32;
    plugin::unsupported_unless(suits_device_topk || call.algorithm() != "device_topk",
                               "device_topk takes one row of float32, and does not sort");
    if (suits_device_topk && (call.algorithm() == "auto" || call.algorithm() == "device_topk"))
      return device_topk(call);
    sort_rows(call, {nullptr, static_cast<int>(data.cols())});
  };
  return {
      "topk", function, algorithms,
      R"({"dtypes":["float32","bfloat16","int64"],"largest":true,"index_dtype":"int32","row_stride":false,"nan":false,)"
      R"("ties":"any","exact_bits":false,"synchronizes":true,"rejects_bad_input":false})"};
}

plugin::Operation cub_segmented_topk() {
  return {
      "segmented_topk",
      [](const plugin::Call& call) { sort_rows(call, {call.input(1).data<const std::int64_t>(), 0}); },
      {"auto", "segmented_sort", "segmented_radix_sort"},
      R"({"dtypes":["float32","bfloat16","int64"],"largest":true,"index_dtype":"int32","segments":"packed","nan":false,)"
      R"("synchronizes":true,"rejects_bad_input":false})"};
}

}  // namespace lockstep::benchmarks
