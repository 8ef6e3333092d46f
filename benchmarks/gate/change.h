// How much a time changed, and how sure that is, from the rounds before and after.
#pragma once

#include <optional>
#include <vector>

namespace lockstep::benchmarks {

struct Rounds {
  std::vector<double> base_us;
  std::vector<double> new_us;
};

/// In the logarithm of the new time over the old.
struct Change {
  double estimate = 0;
  double standard_error = 0;
  double degrees_of_freedom = 1;

  /// The distance from the estimate that the true change exceeds, to one side, with this chance.
  [[nodiscard]] double margin(double chance) const;
};

/// Nothing for a row with one round on each side, which shows no noise. Each side needs at least one.
std::vector<std::optional<Change>> estimate_changes(const std::vector<Rounds>& rows);

}  // namespace lockstep::benchmarks
