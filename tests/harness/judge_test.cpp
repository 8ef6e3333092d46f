#include "harness/judge/judge.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cmath>
#include <numeric>

#include "harness/support/errors.h"
#include "harness/support/hash.h"
#include "harness/tensor/scalar.h"

namespace lockstep::harness {
namespace {

using ::testing::AllOf;
using ::testing::EndsWith;
using ::testing::HasSubstr;
using ::testing::Optional;
using Values = std::vector<double>;
using Function = std::function<Values(const Values&)>;

Tensor tensor_of(DType dtype, const Shape& shape, const Values& values) {
  Tensor tensor(dtype, shape);
  for (std::int64_t i = 0; i < tensor.size(); ++i) tensor.set_bits(i, nearest_bits(dtype, values[i]));
  return tensor;
}

Values values_of(const Tensor& tensor) {
  Values values;
  for (std::int64_t i = 0; i < tensor.size(); ++i) values.push_back(to_double(tensor.dtype, tensor.bits(i)));
  return values;
}

/// Between -1 and 1.
Values random_values(std::size_t count, std::uint64_t seed) {
  Values values(count);
  for (std::size_t i = 0; i < count; ++i) values[i] = static_cast<double>(mix(seed, i)) * 0x1p-63 - 1;
  return values;
}

Function each(const std::function<double(double)>& function) {
  return [function](Values values) {
    for (double& value : values) value = function(value);
    return values;
  };
}

Values same(const Values& values) {
  return values;
}

Values sum_in(DType dtype, const Values& values) {
  double total = 0;
  for (const double value : values) total = to_double(dtype, nearest_bits(dtype, total + value));
  return {total};
}

Values sum(const Values& values) {
  return {std::accumulate(values.begin(), values.end(), 0.0)};
}

/// One input and one output, with a reference whose intermediates are hidden.
struct Problem {
  Problem(Function wide, Tensor x) : function(std::move(wide)), input(std::move(x)), output(input.type()) {}
  Problem(Function wide, DType dtype, const Values& x)
      : Problem(std::move(wide), tensor_of(dtype, {std::ssize(x)}, x)) {}

  std::optional<std::string> verdict(const Tensor& actual) {
    const Reference reference = [this](const std::vector<Tensor>& inputs,
                                       const Evaluation& evaluation) -> std::optional<std::vector<Tensor>> {
      runs += 1;
      const Function& chosen = evaluation.floats == DType::Float32 ? in_float32 : function;
      if (evaluation.nudge != 0 || !chosen) return std::nullopt;
      const DType dtype = is_real_float(output.dtype) ? evaluation.floats : output.dtype;
      return std::vector{tensor_of(dtype, output.shape, chosen(values_of(inputs[0])))};
    };
    const auto judge =
        judge_for({{input}, {output}, {"y"}, {axes}, reference, *reference({input}, {}), tolerance});
    runs = 0;
    std::optional<std::string> first = judge({actual});
    const int first_runs = runs;
    EXPECT_EQ(judge({actual}), first);
    EXPECT_EQ(runs, first_runs);
    return first;
  }
  std::optional<std::string> verdict(const Values& actual) {
    return verdict(tensor_of(output.dtype, output.shape, actual));
  }
  bool passes(const Values& actual) { return !verdict(actual); }
  [[nodiscard]] Values x() const { return values_of(input); }

  Function function;
  Function in_float32;
  Tensor input;
  TensorType output;
  std::vector<std::string> axes;
  Tolerance tolerance;
  int runs = 0;
};

Problem sum_problem(DType dtype, const Values& x) {
  Problem problem(sum, dtype, x);
  problem.output.shape = {};
  return problem;
}

TEST(Judge, ARoundedAnswerPassesWithoutProbesAndAWorseOneFails) {
  const std::vector<std::pair<DType, double>> too_far{{DType::Float64, 1e-13},     {DType::Float32, 1e-5},
                                                      {DType::Float16, 0.01},      {DType::BFloat16, 0.06},
                                                      {DType::Float8E4M3FN, 0.25}, {DType::Float8E5M2, 0.5}};
  for (const auto& [dtype, error] : too_far) {
    Problem problem(each([](double x) { return std::exp(x); }), dtype, random_values(50, 1));
    EXPECT_TRUE(problem.passes(problem.function(problem.x()))) << name_of(dtype);
    EXPECT_EQ(problem.runs, 0);
    const double factor = 1 + error;
    EXPECT_FALSE(problem.passes(each([&](double x) { return std::exp(x) * factor; })(problem.x())))
        << name_of(dtype);
  }
}

TEST(Judge, ASerialFloat32SumPassesOnAwkwardData) {
  Values sorted = random_values(30000, 2);
  std::ranges::sort(sorted);
  Values opposed(30000, 0.1);
  std::fill(opposed.begin() + 15000, opposed.end(), -0.3 / 3.0001);
  for (const Values& x : {Values(30000, 0.1), sorted, opposed}) {
    Problem problem = sum_problem(DType::Float32, x);
    EXPECT_EQ(problem.verdict(sum_in(DType::Float32, problem.x())), std::nullopt);
    EXPECT_FALSE(problem.passes({sum(x)[0] + 40}));
  }
}

TEST(Judge, ALongAxisThatIsNotSummedLoosensNothing) {
  Problem problem(same, DType::Float32, random_values(5000, 3));
  EXPECT_FALSE(problem.passes(each([](double x) { return x * (1 + 1e-5); })(problem.x())));
}

TEST(Judge, AHalfAccumulatorMustBeDeclared) {
  Problem problem = sum_problem(DType::Float16, Values(500, 0.1));
  const Values drifted = sum_in(DType::Float16, problem.x());
  EXPECT_FALSE(problem.passes(drifted));
  problem.tolerance.accumulator = DType::Float16;
  EXPECT_TRUE(problem.passes(drifted));
  EXPECT_FALSE(problem.passes({0}));
}

TEST(Judge, Tf32MustBeDeclared) {
  Problem problem(each([](double x) { return x * x; }), DType::Float32, random_values(50, 4));
  const Tensor cut = problem.input.clone();
  for (std::int64_t i = 0; i < cut.size(); ++i) cut.set_bits(i, cut.bits(i) & ~std::uint64_t{0x1fff});
  EXPECT_FALSE(problem.passes(problem.function(values_of(cut))));
  problem.tolerance.tf32 = true;
  EXPECT_TRUE(problem.passes(problem.function(values_of(cut))));
}

TEST(Judge, AFloat32OutputOfHalvesMayHaveBeenHeldInThem) {
  Problem problem(each([](double x) { return x / 3; }), DType::Float16, random_values(50, 5));
  problem.output.dtype = DType::Float32;
  const Values exact = problem.function(problem.x());
  EXPECT_TRUE(problem.passes(values_of(tensor_of(DType::Float16, {50}, exact))));
  EXPECT_FALSE(problem.passes(values_of(tensor_of(DType::Float8E4M3FN, {50}, exact))));
}

TEST(Judge, AWeightMayUnderflowInFloat16) {
  Problem problem([](const Values& x) { return Values{x[0] + 2e-8 * x[1], x[0]}; }, DType::Float16,
                  {0, 1000});
  EXPECT_TRUE(problem.passes({0, 0}));
  EXPECT_FALSE(problem.passes({1e-3, 0}));
}

TEST(Judge, ALargeInputMayBeRoundedInAnExponent) {
  const Function softmax = [](const Values& x) {
    return Values{1 / (1 + std::exp(x[1] - x[0])), 1 / (1 + std::exp(x[0] - x[1]))};
  };
  Problem problem(softmax, DType::Float32, {1000, 990});
  const auto log_sum = static_cast<float>(1000 + std::log1p(std::exp(-10)));
  EXPECT_TRUE(problem.passes({std::exp(1000 - log_sum), std::exp(990 - log_sum)}));
  EXPECT_FALSE(problem.passes({0.999, std::exp(990 - log_sum)}));
}

TEST(Judge, HiddenCancellationShowsInFloat32) {
  Problem problem(each([](double x) { return 1 + std::erf(x); }), DType::Float32, {-3.5});
  const Function narrow = each([](double x) { return 1 + std::erf(static_cast<float>(x)); });
  EXPECT_FALSE(problem.passes(narrow(problem.x())));
  problem.in_float32 = narrow;
  EXPECT_TRUE(problem.passes(narrow(problem.x())));
}

TEST(Judge, EitherSideOfAStepWithinRoundingPasses) {
  Problem problem(each([](double x) { return (x > 0) + (x > 1); }), DType::Float32, {0, 1, 0.5});
  EXPECT_TRUE(problem.passes({1, 2, 1}));
  EXPECT_FALSE(problem.passes({0, 1, 2}));
}

TEST(Judge, AReferenceMayRefuseNudgedInputs) {
  Problem problem(each([](double x) { return x == 2 ? x : throw BadInput("not 2"); }), DType::Float32, {2});
  EXPECT_FALSE(problem.passes({3}));
}

TEST(Judge, WhatDoesNotFitIsNotHeldAgainstTheKernel) {
  Problem problem([](const Values&) { return Values{1e6, NAN, 1}; }, DType::Float16, {1, 1, 1});
  EXPECT_TRUE(problem.passes({65504, 7, 1}));
  EXPECT_TRUE(problem.passes({INFINITY, NAN, 1}));
  EXPECT_FALSE(problem.passes({INFINITY, NAN, 2}));
}

TEST(Judge, NanAndInfinityAreWrongWhereTheAnswerFits) {
  Problem problem([](const Values&) { return Values{-INFINITY, 1, 65500}; }, DType::Float16, {1, 1, 1});
  EXPECT_TRUE(problem.passes({-INFINITY, 1, INFINITY}));
  EXPECT_FALSE(problem.passes({NAN, 1, 65500}));
  EXPECT_FALSE(problem.passes({0, 1, 65500}));
  EXPECT_FALSE(problem.passes({-INFINITY, INFINITY, 65500}));
  EXPECT_THAT(problem.verdict(Values{-INFINITY, NAN, 65500}), Optional(EndsWith("1 of 3 is wrong: NaN")));
}

TEST(Judge, ExactIsTheRoundedReference) {
  Problem problem([](const Values&) { return Values{1.0 / 3, NAN}; }, DType::Float16, {1, 1});
  problem.tolerance.kind = Tolerance::Kind::Exact;
  EXPECT_TRUE(problem.passes({1.0 / 3, -NAN}));
  EXPECT_FALSE(problem.passes({1.0 / 3 + 0x1p-12, NAN}));
  EXPECT_FALSE(problem.passes({1.0 / 3, 0}));
}

TEST(Judge, GivenTolerancesAreTakenAsTheyAre) {
  Problem problem(same, DType::Float32, {100, 0});
  problem.tolerance = {.kind = Tolerance::Kind::Given, .rtol = 0.01, .atol = 0.5};
  EXPECT_TRUE(problem.passes({101.5, -0.5}));
  EXPECT_THAT(problem.verdict(Values{101.75, 0}),
              Optional(HasSubstr("y at [0]: got 101.75, expected 100 within 1.5\n")));
  EXPECT_EQ(problem.runs, 0);
}

TEST(Judge, IntegersAreExact) {
  Problem problem(same, DType::Int64, {0x1p60});
  const Tensor next = problem.input.clone();
  EXPECT_EQ(problem.verdict(next), std::nullopt);
  next.set_bits(0, next.bits(0) + 1);
  EXPECT_THAT(problem.verdict(next),
              Optional(HasSubstr("got 1152921504606846977, expected 1152921504606846976")));
}

TEST(Judge, EmptyOutputsPass) {
  EXPECT_TRUE(Problem(same, Tensor(DType::Float32, {3, 0})).passes({}));
}

TEST(Judge, AFailureNamesThePatternOfItsErrors) {
  Problem problem(same, tensor_of(DType::Float32, {4, 40}, random_values(160, 6)));
  problem.axes = {"rows", "cols"};
  const auto with = [&](const std::function<double(int, int, double)>& change) {
    Values values = problem.x();
    for (int i = 0; i < 160; ++i) values[i] = change(i / 40, i % 40, values[i]);
    return problem.verdict(values).value_or("passed");
  };
  const double poison = to_double(DType::Float32, 0xcdcdcdcd);
  EXPECT_THAT(with([](int, int col, double x) { return col == 39 ? 0 : x; }),
              EndsWith("\n4 of 160 are wrong: only the last column (cols = 39); 0 instead"));
  EXPECT_THAT(with([&](int, int col, double x) { return col >= 32 ? poison : x; }),
              EndsWith(": only where cols >= 32; never written"));
  EXPECT_THAT(with([](int row, int col, double x) { return row == 0 && col % 8 == 7 ? x + 2 : x; }),
              EndsWith(": only the first row (rows = 0); only where cols % 8 = 7; off by a constant +2"));
  EXPECT_THAT(with([](int, int, double) { return 0; }), EndsWith(": every element is 0"));
  EXPECT_THAT(with([](int, int, double x) { return x / 2; }), EndsWith(": off by a constant factor of 0.5"));
  EXPECT_THAT(with([](int row, int, double x) { return x * (row + 2); }),
              EndsWith(": off by one factor in each row"));
  EXPECT_THAT(with([](int row, int col, double x) { return row == 2 && col == 5 ? 9 : x; }),
              AllOf(HasSubstr("y at [2,5]: got 9, expected "), EndsWith("\n1 of 160 is wrong")));
}

}  // namespace
}  // namespace lockstep::harness
