// What a sweep measures, and where. Rows of different origins must not pass for one sweep.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "benchmarks/measurement.h"
#include "harness/worker/worker.h"

namespace lockstep::benchmarks {

struct Origin {
  std::string device;
  std::string commit;
  std::map<std::string, std::string> builds;  ///< By implementation.

  void stamp(Measurement& row) const;
  /// Why this sweep cannot go on from an earlier row, or nothing if it can. What a row leaves empty is not
  /// held against it.
  [[nodiscard]] std::optional<std::string> conflict(const Measurement& row) const;
};

/// `policy` is a path, or empty. An empty `commit` stands for this build's.
Origin origin_of(const harness::Worker& worker, const harness::WorkerOptions& options,
                 const std::string& policy, const std::string& commit);

/// Tells builds apart by the bytes of a plugin or a Python file, or of this program for what is built in, and
/// of the policy file if there is one. What those files load in turn is not seen.
std::string build_digest(const std::string& implementation, const std::string& policy);

}  // namespace lockstep::benchmarks
