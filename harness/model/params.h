// The `key=value` words of a workload.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>

#include "harness/tensor/recipe.h"

namespace lockstep::harness {

/// Every function throws BadInput that names the word at fault. Without a fallback, a word is required.
class Params {
 public:
  explicit Params(std::string_view words);

  /// The text of a word, in lower case, or null.
  const std::string* take(const std::string& key);
  /// From 0 to 2^48.
  std::int64_t count(const std::string& key, std::optional<std::int64_t> fallback = std::nullopt);
  double fraction(const std::string& key, double fallback);
  bool flag(const std::string& key, bool fallback);
  /// The first choice is the fallback.
  std::string choice(const std::string& key, std::initializer_list<std::string_view> choices);
  DType index_dtype();
  /// From the words `data` and `seed`. Each `stream` gives other values.
  Recipe recipe(std::uint64_t stream = 0);
  /// The words `policy.<threshold>`.
  std::map<std::string, std::int64_t> policy();

  /// Refuses any word that was never asked for.
  void check_all_used() const;

 private:
  std::map<std::string, std::string> words_;
  std::set<std::string> asked_;
};

}  // namespace lockstep::harness
