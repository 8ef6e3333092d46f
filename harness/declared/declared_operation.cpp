// The one Operation that serves every signature.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "harness/declared/conform.h"
#include "harness/declared/definition.h"
#include "harness/declared/features.h"
#include "harness/declared/signature.h"
#include "harness/declared/workload_words.h"
#include "harness/tensor/scalar.h"

namespace lockstep::harness {
namespace {

auto& around_definitions() {
  static std::function<void(const std::function<void()>&)> around = [](const auto& call) { call(); };
  return around;
}

Traits traits_of(const Signature& signature) {
  return {.input_count = signature.inputs.size(), .sizes = signature.axes, .in_place = signature.in_place};
}

bool has_data(const Problem& problem) {
  return std::ranges::all_of(
      problem.inputs, [](const Tensor& input) { return input.size() == 0 || input.data() != nullptr; });
}

bool is_same(const Problem& a, const Problem& b) {
  const auto shares = [](const Tensor& x, const Tensor& y) {
    return x.data() == y.data() && x.type() == y.type();
  };
  return a.attrs == b.attrs && std::ranges::equal(a.inputs, b.inputs, shares);
}

Rejection value_rejection(const TensorPattern& pattern, const Tensor& input, const Attributes& attrs) {
  const auto bounds = pattern.bounds(attrs);
  for (std::int64_t i = 0; bounds && i < input.size(); ++i) {
    const double value = to_double(input.dtype, input.bits(i));
    if (std::isnan(value) || value < bounds->first || value > bounds->second)
      return fmt::format("{} holds {}, and its values are from {} to {}", pattern.name, value, bounds->first,
                         bounds->second);
  }
  return std::nullopt;
}

class DeclaredOperation final : public Operation {
 public:
  DeclaredOperation(const Signature& signature, Definition definition)
      : Operation(signature.name, traits_of(signature), signature.attributes),
        signature_(signature),
        definition_(std::move(definition)) {
    signature_.limits = parse_declaration(*this, signature_.limits_json);
    for (const std::string& variable : signature_.dtype_variables) {
      if (!signature_.limits.choices.contains(variable)) continue;
      for (const AttributeValue& dtype : signature_.limits.choices.at(variable)) {
        if (is_complex(std::get<DType>(dtype)))
          throw BadInput("{}: declare complex numbers as floats with a last axis of 2", name());
      }
    }
  }

  [[nodiscard]] const Signature* signature() const override { return &signature_; }

  [[nodiscard]] Rejection rejection(const Problem& problem) const override {
    if (const auto objections = signature_.objections(problem.attrs); !objections.empty())
      return objections.front();
    for (std::size_t i = 0; i < problem.inputs.size(); ++i) {
      const TensorPattern& pattern = signature_.inputs[i];
      const TensorType due = pattern.type(problem.attrs);
      if (problem.inputs[i].type() != due || is_complex(due.dtype))
        return fmt::format("{} is {}, where the signature says {}", pattern.name,
                           to_string(problem.inputs[i].type()), to_string(due));
    }
    // The ranges are of what `prepare` gets, not of what it makes.
    const std::vector<Tensor>& ranged = signature_.prepares ? problem.raw_inputs : problem.inputs;
    for (std::size_t i = 0; i < ranged.size() && has_data(problem); ++i) {
      if (auto outside = value_rejection(signature_.inputs[i], ranged[i], problem.attrs)) return outside;
    }
    return std::nullopt;
  }

  [[nodiscard]] std::vector<TensorType> output_types(const Problem& problem) const override {
    std::vector<TensorType> types = declared_types(problem);
    if (!has_free_shapes() || !definition_.reference || !has_data(problem) || rejection(problem))
      return types;
    const std::vector<Tensor> outputs = expected(problem);
    for (std::size_t i = 0; i < types.size(); ++i) types[i].shape = outputs[i].shape;
    return types;
  }

  [[nodiscard]] std::vector<Tensor> reference(const Problem& problem) const override {
    std::vector<Tensor> outputs = expected(problem);
    const std::vector<TensorType> types = declared_types(problem);
    for (std::size_t i = 0; i < types.size(); ++i) outputs[i] = with_float_dtype(outputs[i], types[i].dtype);
    return outputs;
  }

  [[nodiscard]] Judge judge(const Problem& problem) const override {
    if (signature_.has_predicate) {
      return [this, problem](const std::vector<Tensor>& outputs) {
        return call("the judge", problem, [&] {
          return definition_.predicate(widened(problem), with_floats_as(DType::Float64, outputs));
        });
      };
    }
    Question question{problem.inputs,    output_types(problem), {}, {}, {},
                      expected(problem), signature_.tolerance};
    for (const TensorPattern& output : signature_.outputs) {
      question.output_names.push_back(output.name);
      std::vector<std::string>& axes = question.output_axes.emplace_back();
      for (const Expression& axis : output.axes) axes.push_back(axis.text());
    }
    question.reference = [this, attrs = problem.attrs, types = question.output_types](
                             const std::vector<Tensor>& inputs, const Evaluation& evaluation) {
      return probe({attrs, inputs}, types, evaluation);
    };
    return judge_for(std::move(question));
  }

  [[nodiscard]] Problem variation(const Problem& problem) const override {
    // Only `prepare` knows what holds structured inputs together.
    if (signature_.prepares && problem.raw_inputs.empty()) return problem;
    try {
      Problem varied =
          Operation::variation({problem.attrs, signature_.prepares ? problem.raw_inputs : problem.inputs});
      prepare(varied);
      if (!signature_.has_predicate) expected(varied);
      return output_types(varied) == output_types(problem) ? varied : problem;
    } catch (const Discarded&) {
      return problem;
    }
  }

  [[nodiscard]] DType data_dtype(const Problem& problem) const override {
    const std::vector<std::string>& variables = signature_.dtype_variables;
    return variables.empty() ? problem.inputs[0].dtype : problem.attrs.get<DType>(variables.front());
  }

  /// Of a table, the rows that its indices cannot all reach.
  [[nodiscard]] std::int64_t unread_bytes(const Problem& problem) const override {
    std::int64_t unread = 0;
    for (std::size_t i = 0; i < problem.inputs.size(); ++i) {
      const Tensor& table = problem.inputs[i];
      if (table.shape.empty() || table.size() == 0) continue;
      std::optional<std::int64_t> reached;
      for (std::size_t j = 0; j < problem.inputs.size(); ++j) {
        const auto& axis = signature_.inputs[j].indexed_axis;
        if (j != i && axis && axis->text() == signature_.inputs[i].axes[0].text())
          reached = reached.value_or(0) + problem.inputs[j].size();
      }
      const std::int64_t rows = table.shape[0];
      unread += std::max<std::int64_t>(rows - reached.value_or(rows), 0) *
                (static_cast<std::int64_t>(table.bytes()) / rows);
    }
    return unread;
  }

  [[nodiscard]] ProblemMaker workload(DType dtype, Params& params) const override {
    return [this, make_raw = raw_workload(signature_, dtype, params)](Contents contents) {
      Problem problem = make_raw(contents);
      if (contents == Contents::Data) prepare(problem);
      return problem;
    };
  }

 private:
  /// The axes are attributes already.
  [[nodiscard]] Measures sizes(const Problem& /*problem*/) const override { return {}; }

  void derive_attributes(Problem& problem) const override {
    signature_.derive(problem.attrs, {problem.inputs.begin(), problem.inputs.end()});
  }

  void prepare(Problem& problem) const override {
    if (!signature_.prepares) return;
    problem.raw_inputs = problem.inputs;
    if (!definition_.prepare || rejection(problem)) return;
    problem.inputs = call("prepare", problem, [&] {
      std::vector<Tensor> made = definition_.prepare(widened(problem));
      check_count(made.size(), problem.inputs.size());
      for (std::size_t i = 0; i < made.size(); ++i)
        made[i] = conformed(made[i], problem.inputs[i].type(), "its " + signature_.inputs[i].name);
      return made;
    });
  }

  [[nodiscard]] bool has_free_shapes() const {
    return std::ranges::any_of(signature_.outputs, &TensorPattern::has_any_shape);
  }

  [[nodiscard]] std::vector<TensorType> declared_types(const Problem& problem) const {
    std::vector<TensorType> types;
    for (const TensorPattern& output : signature_.outputs) {
      for (std::int64_t& size : types.emplace_back(output.type(problem.attrs)).shape)
        size = std::max<std::int64_t>(size, 0);
    }
    return types;
  }

  static Problem widened(const Problem& problem, DType floats = DType::Float64) {
    return {problem.attrs, with_floats_as(floats, problem.inputs)};
  }

  static void check_count(std::size_t returned, std::size_t due) {
    if (returned != due)
      throw BadInput("it returned {} array{}, where the signature has {}", returned, returned == 1 ? "" : "s",
                     due);
  }

  /// What goes wrong in the user's code is the user's mistake, and the message says on which sizes.
  template <class Action>
  std::invoke_result_t<Action> call(const char* part, const Problem& problem, Action action) const {
    std::invoke_result_t<Action> result;
    try {
      around_definitions()([&] { result = action(); });
    } catch (const Discarded&) {
      throw;
    } catch (const BadInput& error) {
      std::vector<std::string> sizes;
      std::string advice;
      for (const std::string& axis : signature_.axes) {
        sizes.push_back(fmt::format("{}={}", axis, problem.attrs.integer(axis)));
        if (problem.attrs.integer(axis) == 0)
          advice = fmt::format("\nIf {0} cannot be 0, say so, as with requires=\"{0} > 0\".", axis);
      }
      throw BadInput("{} of {} failed, on {}: {}{}", part, name(),
                     sizes.empty() ? "its one shape" : fmt::format("{}", fmt::join(sizes, " ")), error.what(),
                     advice);
    }
    return result;
  }

  [[nodiscard]] std::optional<std::vector<Tensor>> evaluate(const Problem& problem,
                                                            std::vector<TensorType> due,
                                                            const Evaluation& evaluation) const {
    for (TensorType& type : due) {
      if (is_real_float(type.dtype)) type.dtype = evaluation.floats;
    }
    return call("the reference", problem, [&] {
      auto outputs = definition_.reference(widened(problem, evaluation.floats), due, evaluation);
      if (!outputs) return outputs;
      check_count(outputs->size(), due.size());
      for (std::size_t i = 0; i < due.size(); ++i) {
        if (signature_.outputs[i].has_any_shape) due[i].shape = (*outputs)[i].shape;
        (*outputs)[i] = conformed((*outputs)[i], due[i], "its " + signature_.outputs[i].name);
      }
      return outputs;
    });
  }

  /// On nudged inputs, or in another precision, a sound reference may fail or give another shape.
  [[nodiscard]] std::optional<std::vector<Tensor>> probe(const Problem& problem,
                                                         const std::vector<TensorType>& due,
                                                         const Evaluation& evaluation) const {
    try {
      auto outputs = evaluate(problem, due, evaluation);
      const bool fits = outputs && std::ranges::equal(*outputs, due, {}, &Tensor::shape, &TensorType::shape);
      return fits ? outputs : std::nullopt;
    } catch (const BadInput&) {
      return std::nullopt;
    }
  }

  /// The plain evaluation. A check asks several times about each of its two problems, so the last two are
  /// kept.
  std::vector<Tensor> expected(const Problem& problem) const {
    struct Kept {
      const Operation* operation;
      Problem problem;
      std::vector<Tensor> outputs;
    };
    thread_local std::vector<Kept> kept;
    for (const Kept& each : kept) {
      if (each.operation == this && is_same(each.problem, problem)) return each.outputs;
    }
    if (!definition_.reference)
      throw BadInput("the reference of {} is not loaded; give its file to --impl", name());
    if (kept.size() == 2) kept.erase(kept.begin());
    std::vector<Tensor> outputs = evaluate(problem, declared_types(problem), {}).value();
    kept.push_back({this, problem, outputs});
    return outputs;
  }

  Signature signature_;
  Definition definition_;
};

}  // namespace

const Operation& register_declared(Definition definition) {
  const Signature signature = parse_description(definition.description);
  if (const Operation* earlier = operation_named(signature.name)) {
    if (earlier->signature() == nullptr)
      throw BadInput("{} is a built-in operation; give yours another name", signature.name);
    if (!definition.reference && earlier->signature()->description == signature.description) return *earlier;
  }
  register_operation(std::make_shared<DeclaredOperation>(signature, std::move(definition)),
                     features_from(signature));
  return find_operation(signature.name);
}

void wrap_definitions(std::function<void(const std::function<void()>& call)> around) {
  around_definitions() = std::move(around);
}

}  // namespace lockstep::harness
