#include "harness/plugin/definitions.h"

#include <algorithm>
#include <cstring>

#include "harness/declared/definition.h"
#include "harness/declared/signature.h"
#include "harness/model/call_layout.h"
#include "harness/model/registry.h"

namespace lockstep::harness {
namespace {

std::vector<Tensor> cloned(std::vector<Tensor> tensors) {
  for (Tensor& tensor : tensors) tensor = tensor.clone();
  return tensors;
}

struct Steps {
  const lockstep_definition* table;
  std::string op;

  /// Returns the reason if the step rejects the call.
  std::optional<std::string> take(lockstep_definition_step step, const Problem& problem,
                                  const std::vector<Tensor>& outputs, DType floats) const {
    CallLayout layout(find_operation(op), problem, {}, {});
    for (std::size_t i = 0; i < problem.inputs.size(); ++i)
      layout.inputs()[i].data = problem.inputs[i].data();
    for (std::size_t i = 0; i < outputs.size(); ++i) {
      layout.outputs()[i].data = outputs[i].data();
      layout.outputs()[i].dtype = static_cast<std::int32_t>(outputs[i].dtype);
    }
    const std::string algorithm = "reference";
    lockstep_call call = layout.call(algorithm);
    call.output_count = outputs.size();
    const auto code = static_cast<std::int64_t>(floats);
    std::vector<lockstep_attribute> attributes(call.attributes, call.attributes + call.attribute_count);
    attributes.push_back({"lockstep.floats", &code, 1});
    call.attribute_count = attributes.size();
    call.attributes = attributes.data();

    lockstep_reply reply{};
    const lockstep_result result = step(table->context, &call, &reply);
    std::string message(reply.message, strnlen(reply.message, sizeof(reply.message)));
    if (result == LOCKSTEP_OK) return std::nullopt;
    if (result == LOCKSTEP_UNSUPPORTED) throw Discarded("{}", message);
    if (result != LOCKSTEP_REJECTED || step != table->predicate) throw BadInput("{}", message);
    return message;
  }

  std::optional<std::vector<Tensor>> reference(const Problem& problem, const std::vector<TensorType>& due,
                                               const Evaluation& evaluation) const {
    if (evaluation.nudge != 0) return std::nullopt;  // Its intermediates are hidden.
    std::vector<Tensor> outputs(due.begin(), due.end());
    for (const auto& [output, input] : find_operation(op).traits().in_place)
      outputs[output] = problem.inputs[input].clone();
    take(table->reference, {problem.attrs, cloned(problem.inputs)}, outputs, evaluation.floats);
    return outputs;
  }

  std::optional<std::string> predicate(const Problem& problem, const std::vector<Tensor>& outputs) const {
    return take(table->predicate, problem, outputs, DType::Float64);
  }

  std::vector<Tensor> prepare(const Problem& raw) const {
    const Problem problem{raw.attrs, cloned(raw.inputs)};
    take(table->prepare, problem, {}, DType::Float64);
    return problem.inputs;
  }
};

}  // namespace

void register_definition(const lockstep_definition& table) {
  if (table.description == nullptr || table.reference == nullptr)
    throw BadInput("a definition leaves its description or reference null");
  const Signature signature = parse_description(table.description);
  within(signature.name, [&] {
    if (std::ranges::any_of(signature.outputs, &TensorPattern::has_any_shape))
      throw BadInput("only a reference in Python can choose its outputs' shapes");
    if (signature.has_predicate != (table.predicate != nullptr))
      throw BadInput(R"(a predicate and "judge": "predicate" go together)");
    if (signature.prepares != (table.prepare != nullptr))
      throw BadInput(R"(a function to prepare and "prepares": true go together)");
  });
  const Steps steps{&table, signature.name};
  register_declared({table.description, std::bind_front(&Steps::reference, steps),
                     std::bind_front(&Steps::predicate, steps), std::bind_front(&Steps::prepare, steps)});
}

}  // namespace lockstep::harness
