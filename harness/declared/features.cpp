#include "harness/declared/features.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <lockstep/plugin.hpp>

namespace lockstep::harness {
namespace {

/// With more axes, their pairs would crowd out the other features.
constexpr std::size_t kMostAxesToPair = 4;

using Measure = std::function<std::int64_t(const plugin::Call&)>;

Measure product_of(std::vector<std::string> axes) {
  return [axes = std::move(axes)](const plugin::Call& call) {
    double product = 1;
    for (const std::string& axis : axes) product *= static_cast<double>(call.integer(axis));
    return static_cast<std::int64_t>(std::min(product, 0x1p62));
  };
}

}  // namespace

Features features_from(const Signature& signature) {
  Features features;
  std::vector<Measure> measures;
  const auto add = [&](const std::string& name, const std::string& formula, Measure measure) {
    if (std::ranges::count(features.names, name) > 0) return;
    features.names.push_back(name);
    if (!formula.empty()) features.formulas[name] = formula;
    measures.push_back(std::move(measure));
  };

  for (const AttributeSpec& spec : signature.attributes) {
    if (spec.kind == AttributeKind::Integer || spec.kind == AttributeKind::Flag)
      add(spec.name, "", [name = spec.name](const plugin::Call& call) { return call.integer(name); });
  }
  add("element_bytes", "", [](const plugin::Call& call) { return size_of(call.input(0).dtype()); });
  const std::vector<std::string>& axes = signature.axes;
  if (axes.size() > 1) add("elements", fmt::format("{}", fmt::join(axes, " * ")), product_of(axes));
  for (const std::string& axis : axes) {
    for (const std::string& other : axes) {
      if (axis < other && axes.size() > 2 && axes.size() <= kMostAxesToPair)
        add(fmt::format("{}_times_{}", axis, other), fmt::format("{} * {}", axis, other),
            product_of({axis, other}));
    }
  }
  // Vector loads need it to be a multiple of their size, whatever the dtype.
  if (const auto& first = signature.inputs.front().axes; !first.empty() && first.back().is_name()) {
    add("row_bytes", first.back().text() + " * element_bytes",
        [axis = first.back().text()](const plugin::Call& call) {
          return call.integer(axis) * size_of(call.input(0).dtype());
        });
  }

  features.of = [measures](const lockstep_call& raw) {
    lockstep_reply unused{};
    std::vector<std::int64_t> values;
    for (const Measure& measure : measures) values.push_back(measure(plugin::Call(raw, unused, true)));
    return std::optional(values);
  };
  return features;
}

}  // namespace lockstep::harness
