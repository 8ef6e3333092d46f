#include "benchmarks/tuner/code.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <functional>
#include <regex>

#include "benchmarks/configuration.h"
#include "benchmarks/tuner/choices.h"
#include "harness/support/json.h"

namespace lockstep::benchmarks {
namespace {

using namespace harness;

/// Users' names stay text, in a literal and in a comment.
std::string cpp_literal(const std::string& text) {
  std::string literal = "\"";
  for (const char c : text) {
    const bool is_plain = c >= ' ' && c <= '~' && c != '"' && c != '\\' && c != '?';
    literal += is_plain ? std::string(1, c) : fmt::format("\\{:03o}", static_cast<unsigned char>(c));
  }
  return literal + "\"";
}

std::string python_literal(const std::string& text) {
  return to_line(text);
}

std::string python_value(const std::string& text) {
  static const std::regex plain(R"(True|False|None|-?(0|[1-9]\d{0,30})(\.\d{1,30})?(e[-+]?\d{1,3})?)");
  if (text == "true" || text == "false") return text == "true" ? "True" : "False";
  return std::regex_match(text, plain) ? text : python_literal(text);
}

/// The features are never negative where a formula divides them.
std::string python_formula(const std::string& cpp) {
  static const std::regex choice(R"(\(([^()]*) \? ([^()]*) : ([^()]*)\))");
  return std::regex_replace(std::regex_replace(cpp, choice, "($2 if $1 else $3)"), std::regex(" / "), " // ");
}

struct Language {
  std::string indent;
  std::string conjunction;
  /// `body` is whole lines, indented once more than `indent`.
  std::string (*conditional)(const std::string& indent, const std::string& test, const std::string& body);
  std::string (*local)(const std::string& name, const std::string& formula);
};

const Language kCpp{"  ", " && ",
                    [](const std::string& indent, const std::string& test, const std::string& body) {
                      return std::ranges::count(body, '\n') == 1
                                 ? fmt::format("{}if ({}) {}", indent, test, body.substr(indent.size() + 2))
                                 : fmt::format("{0}if ({1}) {{\n{2}{0}}}\n", indent, test, body);
                    },
                    [](const std::string& name, const std::string& formula) {
                      return fmt::format("const long long {} = {};", name, formula);
                    }};

const Language kPython{"    ", " and ",
                       [](const std::string& indent, const std::string& test, const std::string& body) {
                         return fmt::format("{}if {}:\n{}", indent, test, body);
                       },
                       [](const std::string& name, const std::string& formula) {
                         return fmt::format("{} = {}", name, python_formula(formula));
                       }};

/// The body of a function that follows a rule.
class Body {
 public:
  /// `chosen` gives the statement for an algorithm, and `none` is for a shape that none can run.
  Body(const TunedRule& tuned, const Language& language,
       std::function<std::string(const std::string&)> chosen, std::string none)
      : data_(tuned.data), language_(&language), chosen_(std::move(chosen)), none_(std::move(none)) {
    const std::string tree = statements(tuned.tree, Region(*data_), language.indent);
    for (const auto& [name, formula] : features_for(data_->op).formulas) {
      if (tested_.contains(name)) text_ += language.indent + language.local(name, formula) + "\n";
    }
    text_ += tree;
  }

  [[nodiscard]] const std::string& text() const { return text_; }

 private:
  std::string test_of(const Needs& conditions) {
    std::vector<std::string> tests;
    for (const PolicyCondition& condition : conditions) {
      tested_.insert(feature_names(data_->op)[data_->in_a_policy(condition).feature]);
      tests.push_back(data_->text_of(condition));
    }
    return fmt::format("{}", fmt::join(tests, language_->conjunction));
  }

  std::string statements(const Tree& node, const Region& region, const std::string& indent) {
    const std::string inner = indent + language_->indent;
    if (!node.is_leaf()) {
      return language_->conditional(indent, test_of({node.condition()}),
                                    statements(node.branches[0], region.beyond(node, 0), inner)) +
             statements(node.branches[1], region.beyond(node, 1), indent);
    }
    std::string text;
    for (const auto& [algorithm, guards] : region.choices(node)) {
      const std::string statement = chosen_(data_->algorithms[algorithm]) + "\n";
      if (guards.empty()) return text.append(indent).append(statement);
      text += language_->conditional(indent, test_of(guards), inner + statement);
    }
    return text + indent + none_ + "\n";
  }

  const TuningData* data_;
  const Language* language_;
  std::function<std::string(const std::string&)> chosen_;
  std::string none_;
  std::set<std::string> tested_;
  std::string text_;
};

/// The features that follow from no others.
std::vector<std::string> arguments_of(const std::string& op) {
  std::vector<std::string> names = feature_names(op);
  std::erase_if(names, [&](const std::string& name) { return features_for(op).formulas.contains(name); });
  return names;
}

std::vector<std::string> column_of(const std::string& algorithm, std::string Parameter::* member) {
  std::vector<std::string> column;
  for (const Parameter& parameter : parameters_of(algorithm)) column.push_back(parameter.*member);
  return column;
}

bool is_configuration(const std::string& algorithm) {
  return std::ranges::count(column_of(algorithm, &Parameter::name), "") == 0;
}

bool suit_a_template(const std::vector<std::string>& algorithms) {
  static const std::regex whole(R"(\w{1,99}=(true|false|-?(0|[1-9]\d{0,17})))");
  const auto is_whole = [](const Parameter& parameter) {
    return std::regex_match(parameter.name + "=" + parameter.value, whole);
  };
  return std::ranges::all_of(algorithms, [&](const std::string& algorithm) {
    return std::ranges::all_of(parameters_of(algorithm), is_whole) &&
           column_of(algorithm, &Parameter::name) == column_of(algorithms.front(), &Parameter::name);
  });
}

std::string cpp_functions(const TunedRule& tuned) {
  const TuningData& data = *tuned.data;
  const std::string arguments =
      fmt::format("\n    [[maybe_unused]] long long {}",
                  fmt::join(arguments_of(data.op), ",\n    [[maybe_unused]] long long "));
  const auto name = [](const std::string& algorithm) { return "return " + cpp_literal(algorithm) + ";"; };
  std::string choose = fmt::format("inline const char* choose_{}({}) {{\n{}}}\n", data.op, arguments,
                                   Body(tuned, kCpp, name, "return nullptr;").text());
  if (!suit_a_template(data.algorithms)) return choose;
  const auto call = [](const std::string& algorithm) {
    return fmt::format("return void(launch_.template operator()<{}>()), true;",
                       fmt::join(column_of(algorithm, &Parameter::value), ", "));
  };
  return fmt::format(
      "{}\n// Calls launch_.operator()<{}>(), or returns false.\n"
      "template <class Launch>\nbool dispatch_{}({},\n    Launch&& launch_) {{\n{}}}\n",
      choose, fmt::join(column_of(data.algorithms.front(), &Parameter::name), ", "), data.op, arguments,
      Body(tuned, kCpp, call, "return false;").text());
}

std::string python_function(const TunedRule& tuned) {
  const TuningData& data = *tuned.data;
  const bool has_parameters = std::ranges::all_of(data.algorithms, is_configuration);
  const auto chosen = [&](const std::string& algorithm) {
    if (!has_parameters) return "return " + python_literal(algorithm);
    std::vector<std::string> entries;
    for (const auto& [name, value] : parameters_of(algorithm))
      entries.push_back(fmt::format("{}: {}", python_literal(name), python_value(value)));
    return fmt::format("return {{{}}}", fmt::join(entries, ", "));
  };
  return fmt::format(
      "def choose_{}({}):\n{}", data.op, fmt::join(arguments_of(data.op), ", "),
      Body(tuned, kPython, chosen, "raise ValueError(\"nothing that was tuned can run this shape\")").text());
}

std::string preamble(std::string_view comment, const PolicyFile& policy) {
  return fmt::format(
      "{0} Written by `lockstep tune` for the implementation {1} on {2}.\n"
      "{0} Each function names an algorithm that ran on all the measured shapes that it is chosen for.\n"
      "{0} On other shapes it keeps to the limits that were found, and an algorithm may have more.\n",
      comment, cpp_literal(policy.implementation), cpp_literal(policy.device));
}

}  // namespace

std::string cpp_header(const std::vector<TunedRule>& rules, const PolicyFile& policy) {
  std::string text = preamble("//", policy) + "#pragma once\n";
  for (const TunedRule& tuned : rules) text += "\n" + cpp_functions(tuned);
  return text;
}

std::string python_module(const std::vector<TunedRule>& rules, const PolicyFile& policy) {
  // On the first two lines, a name with "coding:" in it would set the file's encoding.
  std::string text = "\"\"\"Chooses by shape, with no tuning at run time.\"\"\"\n\n" + preamble("#", policy);
  for (const TunedRule& tuned : rules) text += "\n\n" + python_function(tuned);
  return text;
}

}  // namespace lockstep::benchmarks
