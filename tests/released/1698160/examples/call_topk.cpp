// The best two of each row of a small matrix on the GPU.
#include <cuda_runtime_api.h>
#include <lockstep/topk.h>

#include <array>
#include <cstdio>

int main() {
  const std::array<float, 8> scores{1, 9, 3, 9, 4, 2, 8, 6};
  const lockstep::TopkProblem problem{.dtype = lockstep::DType::Float32, .rows = 2, .cols = 4, .k = 2};
  const auto plan = lockstep::plan_topk(problem);
  std::array<int, 4> best{};

  void* input = nullptr;
  lockstep::TopkBuffers buffers;
  lockstep::Workspace workspace{.bytes = plan.workspace_bytes};
  cudaMalloc(&input, sizeof(scores));
  cudaMalloc(&buffers.values, best.size() * sizeof(float));
  cudaMalloc(&buffers.indices, sizeof(best));
  cudaMalloc(&workspace.data, workspace.bytes);
  if (cudaMemcpy(input, scores.data(), sizeof(scores), cudaMemcpyHostToDevice) != cudaSuccess) {
    std::puts("no usable GPU");
    return 4;
  }
  buffers.input = input;

  const lockstep::Status status = lockstep::topk(problem, buffers, workspace, /*stream=*/nullptr);
  if (!status.ok()) {
    std::puts(status.message);
    return 1;
  }
  cudaMemcpy(best.data(), buffers.indices, sizeof(best), cudaMemcpyDeviceToHost);
  std::printf("%d %d\n%d %d\n", best[0], best[1], best[2], best[3]);
}
