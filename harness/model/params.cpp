#include "harness/model/params.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>
#include <sstream>

#include "harness/support/errors.h"
#include "harness/support/hash.h"
#include "harness/support/text.h"

namespace lockstep::harness {
namespace {

template <class Number>
Number parse_within(const std::string& key, const std::string& text, Number high, std::string_view kind) {
  Number value{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc{} || *end != '\0' || !(value >= 0 && value <= high)) {
    throw BadInput("{} must be {}, not \"{}\"", key, kind, printable(text));
  }
  return value;
}

}  // namespace

Params::Params(std::string_view words) {
  std::istringstream stream(lower_case(words));
  for (std::string word; stream >> word;) {
    const std::size_t equals = word.find('=');
    if (equals == std::string::npos)
      throw BadInput("\"{}\" in params is not a key=value word", printable(word));
    if (!words_.emplace(word.substr(0, equals), word.substr(equals + 1)).second) {
      throw BadInput("{} appears twice in params", printable(word.substr(0, equals)));
    }
  }
}

const std::string* Params::take(const std::string& key) {
  asked_.insert(lower_case(key));
  const auto word = words_.find(lower_case(key));
  return word == words_.end() ? nullptr : &word->second;
}

std::int64_t Params::count(const std::string& key, std::optional<std::int64_t> fallback) {
  if (const std::string* text = take(key)) {
    return parse_within(key, *text, std::int64_t{1} << 48, "a whole number from 0 to 2^48");
  }
  if (!fallback) throw BadInput("params lacks {}=", key);
  return *fallback;
}

double Params::fraction(const std::string& key, double fallback) {
  const std::string* text = take(key);
  return text != nullptr ? parse_within(key, *text, 1.0, "a number from 0 to 1") : fallback;
}

bool Params::flag(const std::string& key, bool fallback) {
  const std::string word = choice(key, {fallback ? "1" : "0", fallback ? "0" : "1", "true", "false"});
  return word == "1" || word == "true";
}

std::string Params::choice(const std::string& key, std::initializer_list<std::string_view> choices) {
  const std::string* text = take(key);
  if (text == nullptr) return std::string(*choices.begin());
  if (std::ranges::count(choices, *text) == 0) {
    throw BadInput("{} must be {}, not \"{}\"", key, fmt::join(choices.begin(), choices.end(), " or "),
                   printable(*text));
  }
  return *text;
}

DType Params::index_dtype() {
  return parse_dtype(choice("index_dtype", {"int32", "int64"}));
}

Recipe Params::recipe(std::uint64_t stream) {
  const std::string* kind = take("data");
  return {.kind = kind != nullptr ? parse_data_kind(*kind) : DataKind::Normal,
          .seed = mix(static_cast<std::uint64_t>(count("seed", 0)), stream)};
}

std::map<std::string, std::int64_t> Params::policy() {
  constexpr std::string_view kPrefix = "policy.";
  std::map<std::string, std::int64_t> thresholds;
  for (const auto& [key, text] : words_) {
    if (key.starts_with(kPrefix)) thresholds[key.substr(kPrefix.size())] = count(key);
  }
  return thresholds;
}

void Params::check_all_used() const {
  for (const auto& [key, text] : words_) {
    if (!asked_.contains(key)) {
      throw BadInput("unknown word {}= in params; the words are {}", printable(key), fmt::join(asked_, ", "));
    }
  }
}

}  // namespace lockstep::harness
