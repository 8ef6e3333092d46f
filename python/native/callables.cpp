#include "python/native/callables.h"

#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include <bit>
#include <lockstep/plugin.hpp>
#include <map>
#include <memory>

#include "harness/backend/backend.h"
#include "harness/support/errors.h"

namespace lockstep::python {
namespace {

nb::list described_call(const plugin::Call& call, bool inputs) {
  nb::list described;
  for (std::size_t i = 0; i < (inputs ? call.input_count() : call.output_count()); ++i) {
    const plugin::Tensor tensor = inputs ? call.input(i) : call.output(i);
    described.append(nb::make_tuple(std::bit_cast<std::uintptr_t>(tensor.data()),
                                    std::string(name_of(tensor.dtype())),
                                    std::vector(tensor.shape().begin(), tensor.shape().end()),
                                    inputs ? call.input_strides(i) : call.output_strides(i)));
  }
  return described;
}

/// The bridge catches what the user's function raises, and answers with a result and its cause.
void throw_unless_ok(const nb::object& answer) {
  const auto [result, cause] = nb::cast<std::pair<int, std::string>>(answer);
  if (result != LOCKSTEP_OK) throw plugin::Refusal(static_cast<lockstep_result>(result), cause);
}

plugin::Operation bridged(nb::handle bridge, const std::string& op,
                          const std::vector<std::string>& algorithms, const std::string& declaration) {
  const auto run = [bridge, op, plans = nb::cast<bool>(bridge.attr("plans"))](const plugin::Call& call) {
    if (call.planning() && !plans) return;
    const nb::gil_scoped_acquire locked;
    nb::dict attributes;
    for (const lockstep_attribute& attribute : call.attributes())
      attributes[attribute.name] = std::vector(attribute.values, attribute.values + attribute.count);
    const std::string algorithm(call.algorithm());
    throw_unless_ok(call.planning()
                        ? bridge.attr("plan")(op, algorithm, described_call(call, true), attributes)
                        : bridge.attr("run")(op, algorithm, described_call(call, true),
                                             described_call(call, false), attributes,
                                             std::bit_cast<std::uintptr_t>(call.stream())));
  };
  const auto collect = [bridge](const plugin::Call& /*call*/) {
    const nb::gil_scoped_acquire locked;
    throw_unless_ok(bridge.attr("collect")());
  };
  return {op, run, algorithms, declaration, collect};
}

std::unique_ptr<plugin::Implementation> make_implementation(nb::handle load, const std::string& path,
                                                            lockstep_backend backend) {
  const nb::gil_scoped_acquire locked;
  try {
    const nb::handle bridge = load(path, harness::backend_name(backend)).release();
    if (bridge.is_none()) return nullptr;
    using Described = std::tuple<std::string, std::vector<std::string>, std::string>;
    std::vector<plugin::Operation> operations;
    for (const auto& [op, algorithms, declaration] :
         nb::cast<std::vector<Described>>(bridge.attr("operations")()))
      operations.push_back(bridged(bridge, op, algorithms, declaration));
    return std::make_unique<plugin::Implementation>(nb::cast<std::string>(bridge.attr("name")), backend,
                                                    operations);
  } catch (const nb::python_error& error) {
    throw harness::BadInput("{}: {}", path, nb::str(error.value()).c_str());
  }
}

}  // namespace

const lockstep_implementation* find_callables(nb::handle load, const std::string& path,
                                              lockstep_backend backend) {
  static std::map<std::pair<std::string, lockstep_backend>, std::unique_ptr<plugin::Implementation>> loaded;
  if (!loaded.contains({path, backend}))
    loaded.emplace(std::pair(path, backend), make_implementation(load, path, backend));
  const auto& implementation = loaded.at({path, backend});
  return implementation ? implementation->get(backend) : nullptr;
}

}  // namespace lockstep::python
