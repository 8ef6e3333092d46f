// A kernel's template arguments as a space for `lockstep search`.
#pragma once

#include <lockstep/plugin.hpp>
#include <map>
#include <string>
#include <type_traits>
#include <utility>

namespace lockstep::plugin {

/// A template parameter, and the whole numbers or bools to try for it.
template <auto... Values>
struct Parameter {
  const char* name;
};

namespace detail {

using Configurations = std::map<std::string, std::function<void(const Call&)>, std::less<>>;

template <class Value>
std::string text_of(Value value) {
  if constexpr (std::is_same_v<Value, bool>) {
    return value ? "true" : "false";
  } else {
    return std::to_string(value);
  }
}

template <auto... Chosen>
struct Combiner {
  template <class Function>
  static void add(Configurations& all, const Function& function, const std::string& name) {
    if constexpr (requires(const Call& call) { function.template operator()<Chosen...>(call); })
      all[name.substr(1)] = [function](const Call& call) { function.template operator()<Chosen...>(call); };
  }

  template <class Function, auto... Values, class... Rest>
  static void add(Configurations& all, const Function& function, const std::string& name,
                  Parameter<Values...> parameter, Rest... rest) {
    (Combiner<Chosen..., Values>::add(all, function, name + " " + parameter.name + "=" + text_of(Values),
                                      rest...),
     ...);
  }
};

}  // namespace detail

/// An operation with an algorithm such as "THREADS=128 ITEMS=4" for each combination of the values.
/// `function` is a template that takes them in this order. Combinations that fail its requires-clause are
/// left out, and it states limits on sizes with unsupported_unless, before it returns from planning.
template <class Function, class... Parameters>
Operation over_space(const std::string& op, const Function& function, Parameters... parameters) {
  detail::Configurations all;
  detail::Combiner<>::add(all, function, "", parameters...);
  Operation operation{op, [all](const Call& call) { all.find(call.algorithm())->second(call); }, {}};
  for (const auto& entry : all) operation.algorithms.push_back(entry.first);
  return operation;
}

}  // namespace lockstep::plugin
