// The central property: on any generated case, every algorithm agrees with the reference bit for bit.
#include <gtest/gtest.h>
#include <rapidcheck.h>

#include "harness/check/checker.h"
#include "harness/emulator/marks.h"
#include "harness/model/case_file.h"
#include "harness/model/registry.h"
#include "harness/tensor/compare.h"
#include "properties/cases.h"

#include "operations/builtins.h"
#include "tests/support/backends.h"

namespace lockstep::harness {

// NOLINTNEXTLINE(readability-identifier-naming): RapidCheck finds it by this name.
void showValue(const Case& test_case, std::ostream& stream) {
  stream << format_case(test_case);
}

namespace {

constexpr std::int64_t kMaxElements = 50'000;

/// Seeded, unlike rc::check, so that every run tries the same cases.
template <class Property>
void expect_holds(int cases, Property property) {
  rc::detail::TestParams params;
  params.seed = 1;
  params.maxSuccess = cases;
  const rc::detail::TestResult result =
      rc::detail::checkTestable(property, rc::detail::TestMetadata{}, params);
  std::ostringstream message;
  rc::detail::printResultMessage(result, message);
  EXPECT_TRUE(result.is<rc::detail::SuccessResult>()) << message.str();
}

void expect_agreement(const std::string& op, Backend& backend, int cases) {
  const Implementation ours(*operations::find_implementation("lockstep", backend.info().backend));
  const Declaration declaration = parse_declaration(find_operation(op), ours.declaration(op));
  expect_holds(cases, [&] {
    const Case test_case = *properties::case_generator({op, kMaxElements, declaration});
    const Verdict verdict = check_case(test_case, ours, declaration, {.backend = &backend});
    if (const auto& finding = verdict.finding) {
      RC_FAIL(finding->algorithm + ": " + finding->detail +
              "\nSave the case below and pass it to `lockstep run`.");
    }
    RC_ASSERT(verdict.passed());
  });
}

class Operations : public ::testing::TestWithParam<std::string> {};

TEST_P(Operations, AgreeWithTheReferenceOnTheEmulatorAndReachEveryRareBranch) {
  expect_agreement(GetParam(), *testing::open_backend(LOCKSTEP_BACKEND_HOST), 1000);
  int marks = 0;
  for (const auto& [name, reached] : emulator::marks()) {
    if (!name.starts_with(GetParam() + ".")) continue;
    ++marks;
    EXPECT_TRUE(reached) << "no case reached " << name;
  }
  EXPECT_GT(marks, 0) << "its kernels name no rare branch with simt::mark";
}

TEST_P(Operations, AgreeWithTheReferenceOnTheGpu) {
  Backend* gpu = testing::open_backend(LOCKSTEP_BACKEND_CUDA);
  if (gpu == nullptr) GTEST_SKIP() << "needs a GPU";
  expect_agreement(GetParam(), *gpu, 1000);
}

TEST_P(Operations, SavedCasesLoseNothing) {
  expect_holds(300, [] {
    const Case original = *properties::case_generator({GetParam(), 2000});
    const Case saved = parse_case(format_case(original));
    RC_ASSERT(format_case(saved) == format_case(original));
    RC_ASSERT(saved.setup == original.setup);
    for (std::size_t i = 0; i < original.inputs.size(); ++i) {
      RC_ASSERT(!first_difference(load(saved.inputs[i]), load(original.inputs[i])).has_value());
    }
  });
}

TEST_P(Operations, KeepToAnyOneDeclaredSize) {
  const Operation& operation = find_operation(GetParam());
  for (const std::string& name : operation.traits().sizes) {
    for (const std::int64_t size : {1, 9, 300}) {
      properties::CaseSpace space{GetParam(), 2000};
      space.declaration.rejects_bad_input = false;
      space.declaration.limits[name] = {.min = size, .max = size};
      for (std::uint64_t index = 0; index < 40; ++index) {
        const Case test_case = properties::generate_case(space, 1, index);
        EXPECT_LT(test_case.input_elements(), 1 << 22) << name << " " << size << ", case " << index;
      }
    }
  }
}

std::vector<std::string> operation_names() {
  std::vector<std::string> names;
  for (const Operation* operation : all_operations()) names.push_back(operation->name());
  return names;
}

INSTANTIATE_TEST_SUITE_P(All, Operations, ::testing::ValuesIn(operation_names()),
                         [](const auto& named) { return named.param; });

}  // namespace
}  // namespace lockstep::harness
