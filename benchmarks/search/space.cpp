#include "benchmarks/search/space.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <map>
#include <optional>
#include <set>
#include <sstream>

#include "benchmarks/configuration.h"
#include "harness/model/params.h"
#include "harness/support/errors.h"
#include "harness/support/text.h"

namespace lockstep::benchmarks {
namespace {

using namespace harness;

std::optional<double> as_number(const std::string& text) {
  double number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  return error == std::errc{} && *end == '\0' ? std::optional(number) : std::nullopt;
}

/// `values` holds one parameter's value in each configuration.
void add_dimensions(std::vector<Coordinates>& places, const std::vector<std::string>& values) {
  std::set<double> numbers;
  std::set<std::string> words;
  for (const std::string& value : values) {
    if (const auto number = as_number(value)) {
      numbers.insert(*number);
    } else {
      words.insert(value);
    }
  }
  // Of two words alone, one says it all.
  if (numbers.empty() && words.size() <= 2) words.erase(words.begin());
  for (std::size_t i = 0; i < places.size(); ++i) {
    for (const std::string& word : words) places[i].push_back(values[i] == word ? 1 : 0);
    if (numbers.size() < 2) continue;
    const auto rank =
        std::distance(numbers.begin(), numbers.find(as_number(values[i]).value_or(*numbers.begin())));
    places[i].push_back(static_cast<double>(rank) / static_cast<double>(numbers.size() - 1));
  }
}

}  // namespace

std::vector<Coordinates> coordinates_of(const std::vector<std::string>& configurations) {
  std::map<std::string, std::vector<std::string>> by_parameter;
  for (std::size_t i = 0; i < configurations.size(); ++i) {
    for (const auto& [key, value] : parameters_of(configurations[i]))
      by_parameter.try_emplace(key, configurations.size()).first->second[i] += value;
  }
  std::vector<Coordinates> places(configurations.size());
  for (const auto& [key, values] : by_parameter) add_dimensions(places, values);
  return places;
}

std::vector<std::string> with_thresholds(std::vector<std::string> algorithms,
                                         const std::vector<std::string>& thresholds) {
  for (const std::string& threshold : thresholds) {
    const std::size_t equals = threshold.find('=');
    if (equals == 0 || equals >= threshold.size() - 1 || threshold.find(' ') != std::string::npos)
      throw BadInput("--space takes a threshold and its values, such as max_sample=512,2048, not \"{}\"",
                     printable(threshold));
    const std::string key = lower_case(threshold.substr(0, equals));
    std::set<std::int64_t> values;
    std::istringstream list(threshold.substr(equals + 1));
    for (std::string value; std::getline(list, value, ',');)
      values.insert(within("--space", [&] { return Params(fmt::format("{}={}", key, value)).count(key); }));
    if (algorithms.size() * values.size() > kMaxConfigurations)
      throw BadInput("--space makes more than {} configurations", kMaxConfigurations);

    std::vector<std::string> product;
    for (const std::string& algorithm : algorithms) {
      for (const std::int64_t value : values)
        product.push_back(fmt::format("{} policy.{}={}", algorithm, key, value));
    }
    algorithms = std::move(product);
  }
  return algorithms;
}

}  // namespace lockstep::benchmarks
