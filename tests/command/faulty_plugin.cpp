// A plain host top-k whose algorithms each have one fault, to show that the command notices every kind.
#include <algorithm>
#include <cstdlib>
#include <lockstep/plugin.hpp>
#include <thread>

namespace {

using namespace lockstep;

void topk(const plugin::Call& call) {
  const plugin::Tensor data = call.input(0);
  const std::int64_t k = call.integer("k");
  const std::string_view fault = call.algorithm();

  plugin::reject_unless(k >= 0 && (k <= data.cols() || fault == "no_check"), "bad k");
  call.set_workspace_bytes(16);
  if (call.planning() || k > data.cols()) return;

  static int calls = 0;
  if (fault == "crash" && k >= 2 && data.rows() > 0) std::abort();
  if (fault == "crash_at_exit") std::atexit(std::abort);
  if (fault == "hang") std::this_thread::sleep_for(std::chrono::hours(1));
  if (fault == "first_call_only" && calls++ > 0) return;
  if (fault == "overrun") call.output(1).data<std::int32_t>()[call.output(1).size()] = 0;
  if (fault == "workspace_overrun") static_cast<char*>(call.workspace().data)[16] = 0;

  for (std::int64_t row = 0; row < data.rows() && k > 0; ++row) {
    auto* values = data.data<std::int32_t>() + row * (fault == "no_stride" ? data.cols() : data.row_stride());
    std::vector<std::int32_t> order(static_cast<std::size_t>(data.cols()));
    std::iota(order.begin(), order.end(), 0);
    if (fault == "late_ties") std::ranges::reverse(order);
    const bool largest = call.flag("largest");
    std::ranges::stable_sort(
        order, [&](int a, int b) { return largest ? values[a] > values[b] : values[a] < values[b]; });
    for (std::int64_t rank = 0; rank < k; ++rank) {
      call.output(0).data<std::int32_t>()[row * k + rank] = values[order[rank]];
      call.output(1).data<std::int32_t>()[row * k + rank] = order[rank];
    }
    if (fault == "sorts_input") std::sort(values, values + data.cols());
  }
}

}  // namespace

LOCKSTEP_PLUGIN("faulty", {"topk",
                           topk,
                           {"auto", "late_ties", "no_check", "crash", "crash_at_exit", "hang",
                            "first_call_only", "overrun", "workspace_overrun", "no_stride", "sorts_input"},
                           R"({"dtypes":"int32","index_dtype":"int32"})"})
