// Policy files: rules by which "auto" chooses among an implementation's algorithms. docs/formats.md defines
// them.
#pragma once

#include <lockstep/policy.h>

#include <filesystem>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>
#include "harness/model/registry.h"

namespace lockstep::harness {

inline constexpr std::int64_t kPolicyFormatVersion = 1;
inline constexpr std::size_t kMaxPolicyBytes = std::size_t{4} << 20;

/// A feature is its position in the operation's feature_names.
using PolicyRule = Rule<std::string, std::size_t>;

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
