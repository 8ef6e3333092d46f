// Correct top-k kernels that each depart from the contract as a kind of public kernel does. LOCKSTEP_HABIT
// picks one. They must pass under their declarations, and `probe` must find those.
#include <algorithm>
#include <cstring>
#include <lockstep/plugin.hpp>

#include "kernels/simt/simt.h"

namespace {

using namespace lockstep;

enum class Habit { PaddedRows, SharedScratch, OwnStream, NoStride, OneRow, Router };
constexpr Habit kHabit = Habit::LOCKSTEP_HABIT;
constexpr bool kPadded = kHabit == Habit::PaddedRows;
constexpr bool kIndicesOnly = kPadded || kHabit == Habit::OwnStream;
constexpr bool kUnsorted = kPadded || kHabit == Habit::OneRow;
constexpr bool kNeedsOrderedFloats = kPadded || kHabit == Habit::NoStride || kHabit == Habit::Router;

/// A thread a row keeps its best k in a heap, with the worst on top.
struct RowHeaps {
  const float* data;
  const std::int64_t* bounds;
  std::int64_t rows, cols, stride, k;
  bool largest;
  int salt;
  int* scratch;
  float* values;
  void* indices;

  [[nodiscard]] SIMT_DEVICE bool wins(const float* row, int a, int b) const {
    const float x = row[largest ? a : b];
    const float y = row[largest ? b : a];
    if (kHabit == Habit::OwnStream && ordinal(x) != ordinal(y)) return ordinal(x) > ordinal(y);
    const bool nan_decides = !kNeedsOrderedFloats && kHabit != Habit::OwnStream && (x != x) != (y != y);
    if (nan_decides) return x != x;
    if (x > y || x < y) return x > y;
    return kHabit == Habit::SharedScratch ? a > b : (a ^ salt) < (b ^ salt);
  }

  SIMT_DEVICE static std::uint32_t ordinal(float value) {
    std::uint32_t bits = 0;
    memcpy(&bits, &value, sizeof(bits));
    return bits >> 31 != 0 ? ~bits : bits | 0x80000000U;
  }

  template <class Above>
  SIMT_DEVICE static void sink(int* heap, int size, int place, Above above) {
    const int item = heap[place];
    for (int child = 2 * place + 1; child < size; child = 2 * place + 1) {
      if (child + 1 < size && above(heap[child + 1], heap[child])) ++child;
      if (!above(heap[child], item)) break;
      heap[place] = heap[child];
      place = child;
    }
    heap[place] = item;
  }

  template <class Above>
  SIMT_DEVICE static void heap_sort(int* heap, int size, Above above) {
    for (int place = size / 2; place-- > 0;) sink(heap, size, place, above);
    while (--size > 0) {
      const int top = heap[0];
      heap[0] = heap[size];
      heap[size] = top;
      sink(heap, size, 0, above);
    }
  }

  SIMT_DEVICE void run() const {
    const std::int64_t id = simt::grid_thread_index();
    if (id >= rows) return;
    const float* row = data + (kPadded ? bounds[2 * id] : id * stride);
    const auto length = static_cast<int>(kPadded ? bounds[2 * id + 1] - bounds[2 * id] : cols);
    const int size = length < k ? length : static_cast<int>(k);
    const auto loses = [&](int a, int b) { return wins(row, b, a); };

    int* heap = scratch + id * k;
    for (int i = 0; i < size; ++i) heap[i] = i;
    for (int place = size / 2; place-- > 0;) sink(heap, size, place, loses);
    for (int i = size; i < length; ++i) {
      if (!wins(row, i, heap[0])) continue;
      heap[0] = i;
      sink(heap, size, 0, loses);
    }
    if (kHabit == Habit::Router) heap_sort(heap, size, [](int a, int b) { return a > b; });
    if (kHabit != Habit::Router && !kUnsorted) heap_sort(heap, size, loses);

    for (int rank = 0; rank < k; ++rank) {
      const int index = rank < size ? heap[rank] : -1;
      if (!kIndicesOnly && rank < size) values[id * k + rank] = row[index];
      using Index = std::conditional_t<kHabit == Habit::Router, std::int16_t,
                                       std::conditional_t<kHabit == Habit::SharedScratch, std::int64_t, int>>;
      static_cast<Index*>(indices)[id * k + rank] = static_cast<Index>(index);
    }
  }
};

/// Stands for counters that must start at zero: if they do not, nothing is selected.
struct GuardedKernel {
  static constexpr unsigned kMaxThreads = 32;
  RowHeaps inner;
  const int* counter;

  SIMT_DEVICE void run() const {
    if (kHabit != Habit::SharedScratch || *counter == 0) inner.run();
  }
};

void launch(const plugin::Call& call, GuardedKernel kernel, [[maybe_unused]] std::size_t scratch_bytes) {
  Stream stream = call.stream();
#ifndef LOCKSTEP_EMULATED
  constexpr std::size_t kPoolBytes = std::size_t{64} << 20;
  static void* pool = nullptr;
  if (pool == nullptr) cudaMalloc(&pool, kPoolBytes);
  if (kHabit == Habit::SharedScratch && scratch_bytes <= kPoolBytes)
    kernel.inner.scratch = static_cast<int*>(pool);
  if (kHabit == Habit::OwnStream) stream = cudaStreamPerThread;
  if (kPadded) cudaMalloc(&kernel.inner.scratch, scratch_bytes);
#endif
  simt::Launcher launcher(stream);
  launcher.launch({(kernel.inner.rows + 31) / 32, 32}, kernel);
#ifndef LOCKSTEP_EMULATED
  if (kPadded) cudaFree(kernel.inner.scratch);
#endif
  if (!launcher.status().ok()) throw std::runtime_error(launcher.status().message);
}

void topk(const plugin::Call& call) {
  const plugin::Tensor data = call.input(0);
  const std::int64_t k = call.integer("k");
  const std::int64_t rows = call.output(1).rows();
  const DType index_dtype = kHabit == Habit::SharedScratch ? DType::Int64 : DType::Int32;
  plugin::unsupported_unless(data.dtype() == DType::Float32 && call.dtype("index_dtype") == index_dtype,
                             "types");
  plugin::unsupported_unless(call.flag("largest") || kHabit == Habit::NoStride, "largest only");
  plugin::unsupported_unless(
      !kPadded || (k == 2048 && call.input(1).rank() == 2 && data.rank() == 2 && data.rows() == rows),
      "padded rows, k = 2048");
  plugin::unsupported_unless(kHabit != Habit::OneRow || rows == 1, "one row");
  plugin::unsupported_unless(kHabit != Habit::Router || k == 1 || k == 2 || k == 4 || k == 8,
                             "few values of k");
  plugin::unsupported_unless(call.output(1).dtype() == (kHabit == Habit::Router ? DType::Int16 : index_dtype),
                             "index type");

  const std::size_t scratch_bytes =
      static_cast<std::size_t>(rows * std::clamp<std::int64_t>(k, 0, 1 << 24) + 1) * sizeof(int);
  call.set_workspace_bytes(scratch_bytes);
  if (call.planning() || k <= 0) return;
  static int calls = 0;
  auto* workspace = static_cast<int*>(call.workspace().data);
  const bool contiguous = kHabit == Habit::OwnStream || kHabit == Habit::NoStride;
  const bool unstable = kPadded || kHabit == Habit::NoStride || kHabit == Habit::OneRow;
  launch(call,
         {{data.data<float>(), kPadded ? call.input(1).data<std::int64_t>() : nullptr, rows, data.cols(),
           contiguous ? data.cols() : data.row_stride(), k, call.flag("largest"), unstable ? ++calls % 64 : 0,
           workspace + 1, call.output(0).data<float>(), call.output(1).data()},
          workspace},
         scratch_bytes);
}

#ifdef LOCKSTEP_EMULATED
#define LOCKSTEP_ON_GPU(keys)
#else
#define LOCKSTEP_ON_GPU(keys) keys
#endif

constexpr const char* kDeclarations[] = {
    R"("index_dtype":"int32","largest":true,"k":2048,"segments":"padded","nan":false,"returns":"indices","order":"any","ties":"any")" LOCKSTEP_ON_GPU(
        R"(,"synchronizes":true)"),
    R"("index_dtype":"int64","largest":true,"ties":"higher","zeroed_workspace":true)" LOCKSTEP_ON_GPU(
        R"(,"concurrent":false)"),
    R"("index_dtype":"int32","largest":true,"row_stride":false,"returns":"indices","nan_order":"bits","zero_order":"bits")" LOCKSTEP_ON_GPU(
        R"(,"uses_stream":false)"),
    R"("index_dtype":"int32","row_stride":false,"nan":false,"ties":"any")",
    R"("index_dtype":"int32","largest":true,"rows":1,"order":"any","ties":"any")",
    R"("index_dtype":"int32","largest":true,"k":[1,2,4,8],"nan":false,"index_type":"int16","order":"index")"};

}  // namespace

LOCKSTEP_PLUGIN("habit", {.op = kPadded ? "segmented_topk" : "topk",
                          .function = topk,
                          .declaration = std::string(R"({"dtypes":"float32","rejects_bad_input":false,)") +
                                         kDeclarations[static_cast<int>(kHabit)] + "}"})
