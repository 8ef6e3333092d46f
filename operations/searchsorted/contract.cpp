#include "reference/searchsorted.h"

#include <fmt/format.h>

#include "operations/common/contract.h"
#include "operations/common/eigen_views.h"
#include "operations/common/search_floor.h"

namespace lockstep::harness {
namespace {

class Searchsorted final : public Operation {
 public:
  Searchsorted()
      : Operation("searchsorted",
                  {.input_count = 2,
                   .sizes = {"tables", "table_size", "queries"},
                   .index_output = 0,
                   .usual_promise = R"({"tables":1})"},
                  {{"side", AttributeKind::Choice, std::string("left"), false, {"left", "right"}},
                   {"index_dtype", AttributeKind::DType, DType::Int32}}) {}

  [[nodiscard]] Rejection rejection(const Problem& problem) const override {
    const Tensor& table = problem.inputs[0];
    const Tensor& queries = problem.inputs[1];
    if (!is_ordered(table.dtype)) return "the table's dtype has no order";
    if (table.dtype != queries.dtype) return "the table and the queries differ in dtype";
    if (table.shape.empty()) return "the table has no axis";
    const bool same_leading = table.shape.size() == queries.shape.size() &&
                              std::equal(table.shape.begin(), table.shape.end() - 1, queries.shape.begin());
    if (table.shape.size() > 1 && !same_leading)
      return "the tables and the queries differ in their leading shape";
    return index_dtype_rejection(problem, table.cols());
  }

  [[nodiscard]] bool is_specified(const Problem& problem) const override {
    const Tensor& table = problem.inputs[0];
    return with_ordered_type(
        table.dtype, [&]<class T>(T) { return reference::rows_are_sorted<T>(const_matrix<T>(table)); });
  }

  [[nodiscard]] std::optional<std::string> out_of_bounds(const Problem& problem,
                                                         const std::vector<Tensor>& outputs) const override {
    for (const std::int64_t position : outputs[0].integers()) {
      if (position < 0 || position > problem.inputs[0].cols())
        return fmt::format("the position {} lies outside the table", position);
    }
    return std::nullopt;
  }

  [[nodiscard]] std::vector<TensorType> output_types(const Problem& problem) const override {
    return {{problem.attrs.get<DType>("index_dtype"), problem.inputs[1].shape}};
  }

  [[nodiscard]] std::vector<Tensor> reference(const Problem& problem) const override {
    const Tensor& table = problem.inputs[0];
    const Tensor& queries = problem.inputs[1];
    const std::int64_t per_table = queries_per_table(problem);
    const Tensor positions(DType::Int64, queries.shape);
    with_ordered_type(table.dtype, [&]<class T>(T) {
      reference::searchsorted<T>(const_matrix<T>(table), const_view<T>(queries, table.rows(), per_table),
                                 problem.attrs.get<std::string>("side") == "left",
                                 view<std::int64_t>(positions, table.rows(), per_table));
    });
    return {with_index_dtype(positions, problem.attrs.get<DType>("index_dtype"))};
  }

  /// Each table's lower half with every entry twice, which is sorted if the table was.
  [[nodiscard]] Problem variation(const Problem& problem) const override {
    const Tensor& table = problem.inputs[0];
    const Tensor doubled(table.type());
    for (std::int64_t i = 0, size = table.size(), cols = table.cols(); i < size; ++i)
      doubled.set_bits(i, table.bits(i - (i % cols + 1) / 2));
    return {problem.attrs, {doubled, reversed(problem.inputs[1])}};
  }

  [[nodiscard]] std::int64_t highest_index(const Problem& problem, IndexOrigin /*origin*/) const override {
    return problem.inputs[0].cols();
  }

  [[nodiscard]] std::int64_t unread_bytes(const Problem& problem) const override {
    return unread_table_bytes(problem.inputs[0].bytes(), problem.inputs[1].size());
  }

  [[nodiscard]] ProblemMaker workload(DType dtype, Params& params) const override {
    const std::int64_t rows = params.count("rows", 1);
    const auto type_of_rows = [&](std::int64_t cols) {
      return TensorType{dtype, rows == 1 ? Shape{cols} : Shape{rows, cols}};
    };
    CookedTensor table{type_of_rows(params.count("table")), params.recipe(1)};
    CookedTensor queries{type_of_rows(params.count("queries")), params.recipe()};
    table.recipe.sorted = true;
    queries.recipe.sorted = params.choice("order", {"random", "sorted"}) == "sorted";
    const Attributes attrs{{"side", params.choice("side", {"right", "left"})},
                           {"index_dtype", params.index_dtype()}};
    return [=](Contents contents) {
      return Problem{attrs, {make_input(table, contents), make_input(queries, contents)}};
    };
  }

 private:
  [[nodiscard]] Measures sizes(const Problem& problem) const override {
    const Tensor& table = problem.inputs[0];
    return {{"tables", table.rows()}, {"table_size", table.cols()}, {"queries", queries_per_table(problem)}};
  }

  static std::int64_t queries_per_table(const Problem& problem) {
    return problem.inputs[0].shape.size() == 1 ? problem.inputs[1].size() : problem.inputs[1].cols();
  }
};

}  // namespace

std::shared_ptr<const Operation> searchsorted_operation() {
  return std::make_shared<Searchsorted>();
}

}  // namespace lockstep::harness
