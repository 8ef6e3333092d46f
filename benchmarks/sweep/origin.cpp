#include "benchmarks/sweep/origin.h"

#include <fmt/format.h>

#include "harness/support/files.h"
#include "harness/support/hash.h"
#include "harness/support/text.h"
#include "harness/support/version.h"

namespace lockstep::benchmarks {
namespace {

using namespace harness;

std::uint64_t digest_file(std::uint64_t digest, const std::string& path) {
  std::ifstream stream = open_for_reading(path);
  for (std::uint64_t word = 0; stream.rdbuf()->sgetn(reinterpret_cast<char*>(&word), sizeof(word)) > 0;
       word = 0)
    digest = mix(digest, word);
  return digest;
}

}  // namespace

void Origin::stamp(Measurement& row) const {
  row.commit = commit;
  row.build = builds.at(row.implementation);
}

std::optional<std::string> Origin::conflict(const Measurement& row) const {
  if (lower_case(row.device) != lower_case(device))
    return fmt::format("it was measured on {}, and this is {}", printable(row.device), device);
  const auto build = builds.find(row.implementation);
  if (build == builds.end()) return std::nullopt;
  if (!row.commit.empty() && lower_case(row.commit) != lower_case(as_utf8(commit)))
    return fmt::format("it was measured at the commit {}, and this is {}", printable(row.commit),
                       printable(commit));
  if (!row.build.empty() && lower_case(row.build) != build->second)
    return fmt::format("it was measured with another build of {}, or another policy",
                       printable(row.implementation));
  return std::nullopt;
}

std::string build_digest(const std::string& implementation, const std::string& policy) {
  const bool is_file = implementation != "lockstep" && std::filesystem::is_regular_file(implementation);
  std::uint64_t digest = digest_file(0, is_file ? implementation : "/proc/self/exe");
  if (!policy.empty()) digest = digest_file(digest, policy);
  // The letter keeps a spreadsheet from taking it for a number.
  return fmt::format("h{:012x}", digest >> 16);
}

Origin origin_of(const harness::Worker& worker, const harness::WorkerOptions& options,
                 const std::string& policy, const std::string& commit) {
  Origin origin{worker.device().name, commit.empty() ? harness::commit() : commit, {}};
  for (std::size_t i = 0; const harness::ImplementationInfo& implementation : worker.implementations())
    origin.builds[implementation.name] = build_digest(options.implementations[i++], policy);
  return origin;
}

}  // namespace lockstep::benchmarks
