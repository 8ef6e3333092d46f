// RAFT's select_k on float32, with its own choice of algorithm. It has no lengths, and always writes the
// values.
#include <lockstep/plugin.hpp>
#include <raft/core/resource/cuda_stream.hpp>
#include <raft/core/resource/device_memory_resource.hpp>
#include <raft/matrix/select_k.cuh>

namespace {

/// Never freed, since CUDA may have ended by then. With a pool, a call allocates nothing from the driver.
raft::resources& pooled_resources() {
  static raft::resources* const resources = [] {
    auto* made = new raft::resources;
    raft::resource::set_workspace_to_pool_resource(*made, std::size_t{8} << 30);
    return made;
  }();
  return *resources;
}

void select_rows(const lockstep::plugin::Call& call) {
  const std::int64_t rows = call.input(0).rows();
  const std::int64_t cols = call.input(0).cols();
  const std::int64_t k = call.integer("k");
  if (call.planning()) return;
  raft::resource::set_cuda_stream(pooled_resources(), cuda::stream_ref{call.stream()});
  raft::matrix::select_k<float, int>(
      pooled_resources(), raft::make_device_matrix_view(call.input(0).data<const float>(), rows, cols),
      std::nullopt, raft::make_device_matrix_view(call.output(0).data<float>(), rows, k),
      raft::make_device_matrix_view(call.output(1).data<int>(), rows, k), !call.flag("largest"),
      call.flag("sorted"));
}

// Its pool of memory was not made for graphs.
constexpr const char* kDeclaration = R"({"dtypes":"float32","rows":{"min":1},"k":{"min":1},"values":[0,1],
    "index_dtype":"int32","ties":"any","nan":false,"infinity":false,"zero_order":"bits","row_stride":false,
    "capturable":false,"concurrent":false,"rejects_bad_input":false})";

}  // namespace

LOCKSTEP_PLUGIN("raft", {.op = "topk", .function = select_rows, .declaration = kDeclaration})
