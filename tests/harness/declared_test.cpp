#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cmath>
#include <lockstep/operation.hpp>

#include "harness/declared/definition.h"
#include "harness/declared/signature.h"
#include "harness/model/case_file.h"
#include "harness/model/registry.h"
#include "harness/plugin/definitions.h"
#include "harness/tensor/scalar.h"

namespace lockstep::harness {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

TEST(Expression, FollowsPython) {
  const Attributes attrs{
      {"a", std::int64_t{7}}, {"b", std::int64_t{2}}, {"zero", std::int64_t{0}}, {"on", true}};
  const std::vector<std::pair<const char*, double>> answers{{"a - b - 1", 4},
                                                            {"a + b * 3", 13},
                                                            {"(a + b) * 3", 27},
                                                            {"-a // b", -4},
                                                            {"-a % b", 1},
                                                            {"a / b", 3.5},
                                                            {"min(a, 3) + max(b, 1e1)", 13},
                                                            {"1 < b < a", 1},
                                                            {"1 < a < b", 0},
                                                            {"not a < b and on", 1},
                                                            {"on or a < b and zero", 1},
                                                            {"a % zero == 0", 0},
                                                            {"a % zero != 0", 0}};
  for (const auto& [text, answer] : answers) EXPECT_EQ(Expression::parse(text).value(attrs), answer) << text;
}

TEST(Signature, WorksOutAxesFromArithmetic) {
  const Signature signature =
      parse_description(R"({"name":"f","signature":"(a: T[2 * half, n + 1], b: int32[half * m],) -> T[n]"})");
  Attributes attrs;
  signature.derive(attrs, {{DType::Float16, {6, 5}}, {DType::Int32, {12}}});
  EXPECT_EQ(
      attrs,
      (Attributes{
          {"T", DType::Float16}, {"half", std::int64_t{3}}, {"m", std::int64_t{4}}, {"n", std::int64_t{4}}}));
}

TEST(Signature, RejectsInputsThatDoNotFit) {
  const Operation& operation = register_declared(
      {R"({"name":"fits","signature":"x: T[n], ids: int32[n] -> T[n]","values":{"ids":"n"},"limits":{"n":[1,2]}})"});
  const auto rejection = [&](const Shape& shape, const IntegerList& ids) {
    const Tensor indices = Tensor::of_integers(DType::Int32, {std::ssize(ids)}, ids);
    return operation.rejection(operation.complete({{}, {Tensor(DType::Float32, shape), indices}}))
        .value_or("");
  };
  EXPECT_EQ(rejection({2}, {1, 0}), "");
  EXPECT_EQ(rejection({2}, {1}), "ids is int32[1], where the signature says int32[2]");
  EXPECT_EQ(rejection({2}, {2, 0}), "ids holds 2, and its values are from 0 to 1");
  EXPECT_EQ(rejection({3}, {0, 0, 0}), "n lies outside the operation's limits");
}

TEST(Signature, GivesAxesAndTheirProductsAsFeatures) {
  register_declared({R"({"name":"rows_of","signature":"x: T[rows, cols] -> T[rows]"})"});
  EXPECT_THAT(feature_names("rows_of"),
              ElementsAre("rows", "cols", "element_bytes", "elements", "row_bytes"));
}

TEST(Float8, EveryValueSurvivesARoundTripAndTiesGoToEven) {
  for (const DType dtype : {DType::Float8E4M3FN, DType::Float8E5M2}) {
    for (std::uint64_t bits = 0; bits < 256; ++bits) {
      EXPECT_EQ(parse_scalar(dtype, scalar_text(dtype, bits)), bits);
      const double next = to_double(dtype, bits + 1);
      if (bits >= 127 || !std::isfinite(next) || !std::isfinite(to_double(dtype, bits))) continue;
      EXPECT_EQ(nearest_bits(dtype, (to_double(dtype, bits) + next) / 2), bits + bits % 2);
    }
  }
  EXPECT_EQ(to_double(DType::Float8E4M3FN, 0x7e), 448);
  EXPECT_EQ(to_double(DType::Float8E4M3FN, 1), 0x1p-9);
  EXPECT_EQ(largest_value(DType::Float8E5M2), 57344);
}

TEST(PlacedRecipe, StaysWithinEndsThatItsDtypeCannotHold) {
  const Tensor tensor = cook({DType::Float16, {1000}}, {.placement = Placement{.min = 0.1, .max = 0.3}});
  for (std::int64_t i = 0; i < tensor.size(); ++i) {
    const double value = to_double(tensor.dtype, tensor.bits(i));
    ASSERT_TRUE(value >= 0.1 && value <= 0.3) << value;
  }
}

/// A plugin's predicate and `prepare`: any position of the least of numbers that are made positive.
TEST(PluginDefinition, PreparesAndJudges) {
  const auto unused = [](const plugin::Call& /*call*/, auto /*zero*/) {};
  const auto holds_the_least = [](const plugin::Call& call) {
    const std::span x(call.input(0).data<const double>(), call.input(0).size());
    plugin::reject_unless(x[*call.output(0).data<int>()] == std::ranges::min(x), "it is not the least");
  };
  const auto make_positive = [](const plugin::Call& call) {
    for (double& value : std::span(call.input(0).data<double>(), call.input(0).size()))
      value = std::fabs(value);
  };
  static const plugin::Definitions definitions(
      {{R"({"name":"argmin","signature":"x: T[n] -> int32[]","judge":"predicate","prepares":true})", unused,
        holds_the_least, make_positive}});
  register_definition(*definitions.at(0));

  const Operation& operation = find_operation("argmin");
  const Judge judge = operation.judge(operation.load(parse_case(
      R"({"op":"argmin","raw":true,"inputs":[{"dtype":"float32","shape":[3],"data":[-5,1,-1]}]})")));
  const auto verdict_on = [&](std::int64_t index) {
    return judge({Tensor::of_integers(DType::Int32, {}, std::array{index})});
  };
  EXPECT_THAT(verdict_on(0).value_or(""), HasSubstr("it is not the least"));
  EXPECT_EQ(verdict_on(1), std::nullopt);
  EXPECT_EQ(verdict_on(2), std::nullopt);
}

}  // namespace
}  // namespace lockstep::harness
