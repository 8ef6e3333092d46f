// Plain CUDA with a planted race, which `lockstep fuzz --impl examples/row_sums.cu` finds without a GPU.
#include <lockstep/operation.hpp>
#include <numeric>

constexpr int kThreads = 128;

__global__ void sum_rows(const float* x, float* sums, int cols) {
  __shared__ float partial[kThreads];
  float sum = 0;
  for (int col = threadIdx.x; col < cols; col += kThreads) sum += x[std::size_t{blockIdx.x} * cols + col];
  partial[threadIdx.x] = sum;
  __syncthreads();
  for (int half = kThreads / 2; half > 0; half /= 2) {
    if (threadIdx.x < half) partial[threadIdx.x] += partial[threadIdx.x + half];
    if (half > 64) __syncthreads();  // The bug: it is needed at every step.
  }
  if (threadIdx.x == 0) sums[blockIdx.x] = partial[0];
}

using lockstep::plugin::Call;

void row_sums(const Call& call) {
  const auto x = call.input(0);
  if (call.planning() || x.rows() == 0) return;
  sum_rows<<<x.rows(), kThreads, 0, static_cast<cudaStream_t>(call.stream())>>>(
      x.data<float>(), call.output(0).data<float>(), x.cols());
}

const auto reference = []<class Real>(const Call& call, Real zero) {
  const auto x = call.input(0);
  for (std::int64_t row = 0; row < x.rows(); ++row) {
    const Real* first = x.data<Real>() + row * x.cols();
    call.output(0).data<Real>()[row] = std::accumulate(first, first + x.cols(), zero);
  }
};

LOCKSTEP_OPERATIONS({R"({"name": "row_sums", "signature": "x: float32[rows, cols] -> float32[rows]"})",
                     reference})
LOCKSTEP_PLUGIN("mine", {"row_sums", row_sums})
