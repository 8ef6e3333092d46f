// Works out what it takes for a failure to happen again, before anyone is told to replay it.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "properties/fuzz/replayer.h"

namespace lockstep::properties {

struct Diagnosis {
  Failure shown;                            ///< Its case states the inputs of the call that failed.
  std::vector<harness::Case> earlier = {};  ///< What the process must have run before.
  /// If that call must follow others in the same buffers, the case whose check makes them all.
  std::optional<harness::Case> first_call = {};
  /// For a memory error that shrank to another symptom, the smallest case with the original one.
  std::optional<harness::Case> original_symptom = {};
  std::optional<Frequency> frequency = {};  ///< If it does not fail every time.
  std::string advice = {};
  std::string cut_short = {};  ///< Why not all of this is known.

  [[nodiscard]] bool stands_alone() const { return earlier.empty() && !frequency && cut_short.empty(); }
};

struct DiagnosisOptions {
  std::string declaration = {};
  /// How the names of .npy files begin, for large inputs that no recipe describes.
  std::filesystem::path stem = {};
  /// Without a value the case is kept as it is.
  std::optional<double> shrink_seconds = {};
  /// False to take it on trust that the case fails by itself, which saves starting processes.
  bool replay = true;
  /// Which smaller failures may stand for this one. Without it, shrinking could slide into another bug.
  std::function<bool(const harness::Case&, const harness::Finding&)> is_alike = {};
};

/// For the case that the worker checked last. Whatever goes wrong meanwhile, Ctrl-C included, it returns what
/// is known by then.
Diagnosis diagnose(harness::Worker& worker, const Failure& failure, const DiagnosisOptions& options);

}  // namespace lockstep::properties
