#include "properties/limits.h"

#include <algorithm>
#include <numeric>

#include "harness/declared/signature.h"

namespace lockstep::properties {

using namespace harness;

Limit within_both(const Limit* own, const Limit* narrowed) {
  if (own == nullptr || narrowed == nullptr)
    return own != nullptr ? *own : narrowed != nullptr ? *narrowed : Limit{};
  Limit both{own->values.empty() ? narrowed->values : own->values, std::max(own->min, narrowed->min),
             std::min(own->max, narrowed->max), std::lcm(own->multiple_of, narrowed->multiple_of)};
  const bool is_list = !both.values.empty();
  std::erase_if(both.values,
                [&](std::int64_t value) { return !own->allows(value) || !narrowed->allows(value); });
  return (is_list ? both.values.empty() : both.least() > both.max) ? *own : both;
}

Limit limit_of(const Operation& operation, const Declaration& declaration, const std::string& name) {
  const auto find_in = [&](const Declaration& in) {
    return in.limits.contains(name) ? &in.limits.at(name) : nullptr;
  };
  const Signature* signature = operation.signature();
  return within_both(signature != nullptr ? find_in(signature->limits) : nullptr, find_in(declaration));
}

Limit narrowed_to(Limit limit, std::int64_t low, std::int64_t high) {
  const auto next = std::ranges::lower_bound(limit.values, low);
  low = next != limit.values.end() ? *next : limit.nearest(low + limit.multiple_of - 1);
  high = limit.nearest(std::max(low, high));
  std::erase_if(limit.values, [&](std::int64_t value) { return value < low || value > high; });
  limit.min = low;
  limit.max = high;
  return limit;
}

std::map<std::string, std::int64_t> declared_tops(const Operation& operation,
                                                  const Declaration& declaration) {
  std::vector<std::string> names = operation.traits().sizes;
  for (const AttributeSpec& spec : operation.attributes()) {
    if (spec.kind == AttributeKind::Integer && !spec.derived && !spec.default_value && spec.name != "axis")
      names.push_back(spec.name);
  }
  std::map<std::string, std::int64_t> tops;
  for (const std::string& name : names) {
    const Limit limit = limit_of(operation, declaration, name);
    if (!limit.values.empty() || limit.max < Limit{}.max) tops[name] = limit.nearest(Limit{}.max);
  }
  return tops;
}

}  // namespace lockstep::properties
