#include "harness/check/call_inputs.h"

#include <fmt/format.h>

#include "harness/model/registry.h"
#include "harness/tensor/compare.h"
#include "harness/tensor/npy_writer.h"

namespace lockstep::harness {
namespace {

constexpr std::int64_t kMaxSpelledOut = 4096;

}  // namespace

Problem second_problem(const Operation& operation, const Problem& first, const Declaration& declaration,
                       const Setup& setup) {
  Problem varied = operation.variation(first);
  return declaration.exclusion(operation, varied, setup) ? first : varied;
}

Case case_of_call(const Case& test_case, const Declaration& declaration, bool second_call,
                  const std::filesystem::path& stem) {
  const Operation& operation = find_operation(test_case.op);
  const Problem first = operation.load(test_case);
  const Problem problem =
      second_call ? second_problem(operation, first, declaration, test_case.setup) : first;

  Case stated = test_case;
  stated.raw = false;
  if (second_call) stated.outputs.reset();
  for (const auto& [name, value] : problem.attrs) {
    if (value != first.attrs.at(name)) stated.attrs[name] = value;
  }
  for (std::size_t i = 0; i < problem.inputs.size(); ++i) {
    const Tensor& input = problem.inputs[i];
    if (input.size() <= kMaxSpelledOut) {
      stated.inputs[i] = input;
    } else if (first_difference(load(test_case.inputs[i]), input)) {
      const std::filesystem::path path =
          std::filesystem::absolute(fmt::format("{}-{}.npy", stem.string(), i));
      write_npy(path, input);
      stated.inputs[i] = NpyTensor{input.type(), path};
    }
  }
  return stated;
}

}  // namespace lockstep::harness
