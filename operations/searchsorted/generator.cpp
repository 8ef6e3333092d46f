#include <algorithm>
#include <cmath>

#include "operations/common/search_draws.h"

namespace lockstep::properties {
namespace {

/// One far outlier, infinities or NaN at the ends of each table.
void draw_ends(const Tensor& tables) {
  const DType dtype = tables.dtype;
  for (std::int64_t first = 0; first < tables.size(); first += tables.cols()) {
    if (draw_chance(50))
      tables.set_bits(first, draw_chance(50) ? lowest_bits(dtype) : nearest_bits(dtype, -1e30));
    const std::int64_t count = draw_between(0, std::min<std::int64_t>(tables.cols(), 3));
    const std::uint64_t high =
        draw_one_of({highest_bits(dtype), nearest_bits(dtype, INFINITY), nearest_bits(dtype, 1e30)});
    for (std::int64_t i = 1; i <= count; ++i) tables.set_bits(first + tables.cols() - i, high);
  }
  sort_rows(tables);
}

Tensor draw_queries_near_entries(const Tensor& tables, const TensorType& type) {
  Tensor queries = cook(type, draw_recipe());
  const std::int64_t per_table = queries.size() / tables.rows();
  for (std::int64_t i = 0; i < queries.size(); ++i) {
    const std::int64_t entry = i / per_table * tables.cols() + draw_between(0, tables.cols() - 1);
    if (draw_chance(80)) queries.set_bits(i, draw_neighbour(tables.dtype, tables.bits(entry)));
  }
  return queries;
}

}  // namespace

Case draw_searchsorted(std::int64_t budget) {
  const DType dtype = draw_ordered_dtype();
  const std::int64_t tables =
      fit("tables", draw_chance(35) ? draw_size(std::min(budget / 2, 6 + budget / 1024)) : 1);
  const bool batched = tables != 1 || draw_chance(10);
  const std::int64_t share = budget / std::max<std::int64_t>(tables, 1);
  const std::int64_t queries = fit("queries", draw_main_size(share));

  TensorType table_type{dtype, batched ? draw_factors(tables, 2) : Shape{}};
  TensorType query_type{dtype, batched ? table_type.shape : draw_factors(queries, 3)};
  if (batched) query_type.shape.push_back(queries);
  table_type.shape.push_back(fit("table_size", draw_table_size(share)));

  // With the table's own recipe, many queries equal an entry.
  Recipe table_recipe = draw_recipe();
  Recipe query_recipe = draw_chance(70) ? table_recipe : draw_recipe();
  query_recipe.sorted = draw_chance(30);
  table_recipe.sorted =
      draw_chance(96) || !declared().rejects_bad_input;  // An unsorted one must still be safe.
  Case test_case{
      .op = "searchsorted",
      .attrs = {{"side", std::string(draw_one_of({"left", "right"}))}, {"index_dtype", draw_index_dtype()}},
      .inputs = {tensor_from(table_type, table_recipe), tensor_from(query_type, query_recipe)}};

  if (table_type.size() > 0 && table_type.size() <= kMaxEdited && draw_chance(30)) {
    const Tensor edited = load(test_case.inputs[0]);
    draw_ends(edited);
    test_case.inputs[0] = edited;
  }
  if (table_type.size() > 0 && query_type.size() <= kMaxEdited / 4 && draw_chance(60)) {
    test_case.inputs[1] = draw_queries_near_entries(load(test_case.inputs[0]), query_type);
  }
  draw_search_options(test_case);

  if (draw_chance(2)) {
    test_case.rejected = true;
    if (table_type.shape.size() > 1 && draw_chance(50)) {
      ++query_type.shape[0];
    } else {
      query_type.dtype = draw_other_dtype(dtype);
    }
    test_case.inputs[1] = draw_tensor(query_type);
  }
  return test_case;
}

}  // namespace lockstep::properties
