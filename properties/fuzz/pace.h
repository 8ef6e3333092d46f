// Keeps a slow implementation from cases that would take it too long.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "properties/outline.h"

namespace lockstep::properties {

/// Its times leave out waits for a core, so a busy machine does not make an implementation slow.
class Pace {
 public:
  /// Large cases may take `head_start` seconds, and a third of what the others take. `run_seconds` is the
  /// time of the whole run, or infinity.
  Pace(double head_start, double run_seconds) : credit_(head_start), run_seconds_(run_seconds) {}

  /// The credit may be overdrawn, or else cheap cases would use it up before a dear one had its turn.
  /// `promised` is what other large cases are about to take.
  [[nodiscard]] bool has_credit(double promised = 0) const { return credit_ >= promised; }
  /// Large cases are always judged, and the others once some case has been slow.
  [[nodiscard]] bool affords(const std::string& op, const Sizes& sizes, bool is_large) const;
  /// Whether the times so far suggest that a case could take this long without being hung.
  [[nodiscard]] bool explains(const std::string& op, const Sizes& sizes, bool is_large, double seconds) const;

  /// What the times so far suggest, or 0 before there are any.
  [[nodiscard]] double expected_seconds(const std::string& op, const Sizes& sizes) const;

  void spend(double seconds, bool is_large);
  /// Of a case that passed, and had work to do.
  void learn(const std::string& op, const Sizes& sizes, double seconds);

 private:
  using Extents = std::vector<double>;
  struct Sample {
    Extents extents;
    double seconds;
  };
  struct Nearest {
    double seconds = 0;
    double growth = 1;  ///< By how much the case exceeds the sample, in the size where that is most.
  };

  [[nodiscard]] Nearest nearest(const std::string& op, const Sizes& sizes) const;

  double credit_;
  double run_seconds_;
  bool is_slow_ = false;
  /// For each operation, the quickest sample of each order of magnitude.
  std::map<std::string, std::map<std::vector<int>, Sample>> samples_;
};

}  // namespace lockstep::properties
