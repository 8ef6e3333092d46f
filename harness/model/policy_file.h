// Policy files: rules by which "auto" chooses among an implementation's algorithms. docs/formats.md defines
// them.
#pragma once

#include <filesystem>
#include <limits>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>
#include "harness/model/registry.h"

namespace lockstep::harness {

inline constexpr std::int64_t kPolicyFormatVersion = 1;
inline constexpr std::size_t kMaxPolicyBytes = std::size_t{4} << 20;

struct PolicyCondition {
  std::size_t feature = 0;  ///< Its position in the operation's feature_names.
  std::int64_t min = std::numeric_limits<std::int64_t>::min();
  std::int64_t max = std::numeric_limits<std::int64_t>::max();
  std::int64_t multiple_of = 1;

  [[nodiscard]] bool holds(std::span<const std::int64_t> features) const {
    return min <= features[feature] && features[feature] <= max && features[feature] % multiple_of == 0;
  }
  bool operator==(const PolicyCondition&) const = default;
};

struct PolicyRule {
  std::string algorithm;
  std::vector<PolicyCondition> conditions;
};

bool applies(const PolicyRule& rule, std::span<const std::int64_t> features);

struct PolicyFile {
  std::string implementation = "lockstep";
  std::string device = {};  ///< Where it was fitted, for information.
  std::map<std::string, std::vector<PolicyRule>, std::less<>> rules = {};  ///< By operation.
};

/// Both throw BadInput that names the cause.
PolicyFile parse_policy(std::string_view text);
PolicyFile read_policy(const std::filesystem::path& path);
/// For a worker to parse. All is checked but the rules of unknown operations, which the tested code may
/// declare.
std::string read_policy_text(const std::filesystem::path& path);

/// One rule a line, so that a retuned policy makes a readable diff.
std::string format_policy(const PolicyFile& policy);

}  // namespace lockstep::harness
