// The standard library's lower bound as a plugin. It runs on the host.
#include <algorithm>
#include <lockstep/plugin.hpp>

namespace {

void lower_bounds(const lockstep::plugin::Call& call) {
  if (call.planning()) return;
  const std::span table(call.input(0).data<const int>(), call.input(0).size());
  const std::span queries(call.input(1).data<const int>(), call.input(1).size());
  std::ranges::transform(queries, call.output(0).data<int>(),
                         [&](int query) { return std::ranges::lower_bound(table, query) - table.begin(); });
}

constexpr const char* kDeclaration =
    R"({"dtypes": "int32", "index_dtype": "int32", "side": "left", "tables": 1,
    "rejects_bad_input": false})";

}  // namespace

LOCKSTEP_PLUGIN("my_bounds", {.op = "searchsorted", .function = lower_bounds, .declaration = kDeclaration})
