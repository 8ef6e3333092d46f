// SGLang's fast_topk, unchanged. It drops candidates past 4,096, and docs/ptx.md shows that without a GPU.
#include <elementwise/fast_topk.cuh>
#include <lockstep/plugin.hpp>

using namespace sglang::fast_topk_detail;

constexpr int kTop = 512;

void topk(const lockstep::plugin::Call& call) {
  const auto scores = call.input(0);
  const std::vector<int> lengths(scores.rows(), static_cast<int>(scores.cols()));
  if (call.planning()) return call.set_workspace_bytes(lengths.size() * sizeof(int));
  auto* on_device = static_cast<int*>(call.workspace().data);
  cudaMemcpyAsync(on_device, lengths.data(), lengths.size() * sizeof(int), cudaMemcpyHostToDevice,
                  call.stream());
  fast_topk_kernel<kTop, false><<<scores.rows(), kThreadsPerBlock, kSmemBytes, call.stream()>>>(
      {scores.data<float>(), nullptr, call.output(1).data<int>(), on_device, scores.row_stride()});
}

LOCKSTEP_PLUGIN("fast_topk", {.op = "topk", .function = topk, .declaration = R"({
    "dtypes": "float32", "k": 512, "rows": {"min": 1}, "largest": true, "sorted": false, "index_dtype": "int32",
    "returns": "indices", "ties": "any", "nan": false, "zero_order": "bits", "rejects_bad_input": false,
    "workspace_alignment": 16, "capturable": false})"})
