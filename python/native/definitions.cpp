#include "python/native/definitions.h"

#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include <array>

#include "harness/declared/definition.h"
#include "harness/declared/signature.h"
#include "harness/model/call_layout.h"
#include "harness/model/case_file.h"
#include "harness/model/registry.h"

namespace lockstep::python {
namespace {

using namespace harness;

nb::object to_python(const AttributeValue& value) {
  if (const auto* dtype = std::get_if<DType>(&value)) return nb::cast(name_of(*dtype));
  return std::visit([](const auto& held) { return nb::cast(held); }, value);
}

nb::dict to_python(const Attributes& attrs) {
  nb::dict all;
  for (const auto& [name, value] : attrs) all[name.c_str()] = to_python(value);
  return all;
}

/// Copies, since the user's code may change what it gets.
nb::list to_python(const std::vector<Tensor>& tensors) {
  nb::list all;
  for (const Tensor& tensor : tensors)
    all.append(
        nb::make_tuple(name_of(tensor.dtype), tensor.shape, nb::bytearray(tensor.data(), tensor.bytes())));
  return all;
}

/// From dense NumPy arrays.
std::vector<Tensor> from_python(nb::handle arrays) {
  std::vector<Tensor> tensors;
  for (const nb::handle object : arrays) {
    const Array array = import_array(object);
    const lockstep_tensor source = as_tensor(describe(array));
    const Tensor& tensor = tensors.emplace_back(static_cast<DType>(source.dtype),
                                                Shape(source.shape, source.shape + source.rank));
    copy_bytes(tensor.data(), static_cast<const std::byte*>(source.data), tensor.bytes());
  }
  return tensors;
}

/// The code raises LookupError to skip a case, and ValueError with whatever else went wrong.
template <class Action>
auto with_python(Action action) {
  const nb::gil_scoped_acquire locked;
  try {
    return action();
  } catch (const nb::python_error& error) {
    const std::string cause = nb::str(error.value()).c_str();
    if (error.matches(PyExc_LookupError)) throw Discarded("{}", cause);
    throw BadInput("{}", cause);
  } catch (const nb::builtin_exception& error) {
    throw BadInput("{}", error.what());
  }
}

}  // namespace

void declare(const std::string& description, nb::handle code) {
  const auto reference = [code](const Problem& problem, const std::vector<TensorType>& /*due*/,
                                const Evaluation& evaluation) {
    return with_python([&]() -> std::optional<std::vector<Tensor>> {
      const nb::object outputs =
          code.attr("reference")(to_python(problem.inputs), to_python(problem.attrs),
                                 name_of(evaluation.floats), evaluation.nudge, evaluation.seed);
      if (outputs.is_none()) return std::nullopt;
      return from_python(outputs);
    });
  };
  const auto predicate = [code](const Problem& problem, const std::vector<Tensor>& outputs) {
    return with_python([&] {
      return nb::cast<std::optional<std::string>>(
          code.attr("predicate")(to_python(problem.inputs), to_python(outputs), to_python(problem.attrs)));
    });
  };
  const auto prepare = [code](const Problem& problem) {
    return with_python([&] {
      return from_python(code.attr("prepare")(to_python(problem.inputs), to_python(problem.attrs)));
    });
  };
  register_declared({description, reference, predicate, prepare});
  code.inc_ref();
}

nb::dict schema_of(const std::string& op) {
  constexpr std::array kKinds{"integer", "flag", "dtype", "choice", "integers", "floats", "float"};
  const Operation& operation = find_operation(op);
  nb::list attributes;
  for (const AttributeSpec& spec : operation.attributes()) {
    attributes.append(nb::make_tuple(spec.name, kKinds.at(static_cast<std::size_t>(spec.kind)),
                                     spec.default_value ? to_python(*spec.default_value) : nb::none(),
                                     spec.derived, spec.is_size, spec.choices));
  }
  const Signature* signature = operation.signature();
  nb::dict schema;
  schema["attributes"] = attributes;
  schema["is_declared"] = signature != nullptr;
  schema["input_count"] = operation.traits().input_count;
  schema["output_count"] = signature != nullptr ? signature->outputs.size() : 0;
  schema["index_output"] = operation.traits().index_output;
  schema["in_place"] = operation.traits().in_place;
  schema["usual_promise"] = operation.traits().usual_promise;
  return schema;
}

nb::tuple load_case(const std::string& line, const std::string& folder) {
  const Case test_case = parse_case(line, folder);
  const Problem problem = find_operation(test_case.op).load(test_case);
  const CallLayout layout(find_operation(test_case.op), problem, test_case.setup, {});
  nb::list inputs;
  for (std::size_t i = 0; i < problem.inputs.size(); ++i) {
    const Tensor& input = problem.inputs[i];
    const Strided places = layout.input_places(i);
    const Tensor buffer(input.dtype, {places.span()});
    places.scatter(input, buffer.data());
    inputs.append(nb::make_tuple(name_of(input.dtype), input.shape, places.strides(),
                                 nb::bytearray(buffer.data(), buffer.bytes())));
  }
  return nb::make_tuple(to_python(problem.attrs), inputs);
}

}  // namespace lockstep::python
