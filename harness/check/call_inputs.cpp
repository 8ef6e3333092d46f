#include "harness/check/call_inputs.h"

#include <fmt/format.h>

#include "harness/declared/cut_axis.h"
#include "harness/declared/definition.h"
#include "harness/model/registry.h"
#include "harness/support/hash.h"
#include "harness/tensor/compare.h"
#include "harness/tensor/npy_writer.h"

namespace lockstep::harness {
namespace {

/// Each way to take the last third off one axis.
std::vector<Case> smaller_cases(const Operation& operation, Case test_case, const Problem& first) {
  const auto kept = [](std::int64_t size) { return size - (size + 1) / 3; };
  std::vector<Case> smaller;
  if (const Signature* signature = operation.signature()) {
    if (signature->prepares && !test_case.raw) return {};
    test_case.attrs = first.attrs;
    for (const std::string& axis : signature->axes) {
      const std::int64_t size = first.attrs.integer(axis);
      if (const auto cut =
              size > 1 ? with_axis_cut(*signature, test_case, axis, kept(size), size) : std::nullopt)
        smaller.push_back(*cut);
    }
    return smaller;
  }
  const Shape& shape = first.inputs[0].shape;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] < 2) continue;
    Case& cut = smaller.emplace_back(test_case);
    for (TensorSource& input : cut.inputs) {
      if (const Shape& own = type_of(input).shape; axis < own.size() && own[axis] == shape[axis])
        cut_range(input, axis, kept(shape[axis]), shape[axis]);
    }
    operation.repair(cut, axis, kept(shape[axis]), shape[axis]);
  }
  return smaller;
}

/// The first that is valid, counting from a place that differs for each shape. Otherwise the case's own.
Problem smaller_problem(const Case& test_case, const Problem& first, const Declaration& declaration,
                        std::size_t shape) {
  const Operation& operation = find_operation(test_case.op);
  const std::vector<Case> smaller = smaller_cases(operation, test_case, first);
  for (std::size_t i = 0; i < smaller.size(); ++i) {
    try {
      Problem problem = operation.load(smaller[(shape + i) % smaller.size()]);
      if (operation.rejection(problem) || declaration.exclusion(operation, problem, test_case.setup))
        continue;
      static_cast<void>(operation.judge(problem));  // The reference may decline it.
      return problem;
    } catch (const Discarded&) {
      continue;
    }
  }
  return first;
}

}  // namespace

Problem second_problem(const Operation& operation, const Problem& first, const Declaration& declaration,
                       const Setup& setup) {
  Problem varied = operation.variation(first);
  return declaration.exclusion(operation, varied, setup) ? first : varied;
}

std::size_t variant_of_call(std::int64_t call) {
  const auto number = static_cast<std::uint64_t>(call);
  return number < 2 ? number : mix(0, number) % kVariants;
}

Problem variant_problem(const Case& test_case, const Problem& first, const Declaration& declaration,
                        std::size_t variant) {
  const Problem shaped = variant < 2 ? first : smaller_problem(test_case, first, declaration, variant / 2);
  return variant % 2 == 0
             ? shaped
             : second_problem(find_operation(test_case.op), shaped, declaration, test_case.setup);
}

Case case_of_call(const Case& test_case, const Declaration& declaration, std::int64_t call,
                  const std::filesystem::path& stem) {
  const Operation& operation = find_operation(test_case.op);
  const Problem first = operation.load(test_case);
  const Problem problem = variant_problem(test_case, first, declaration, variant_of_call(call));

  Case stated = test_case;
  stated.raw = false;
  if (call > 0) {
    stated.outputs.reset();
    stated.setup.calls = Setup{}.calls;
  }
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
