// Sizes that chance would seldom reach, and so are aimed at in turn.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "properties/cases.h"

namespace lockstep::properties {

struct Aim {
  struct Span {
    std::int64_t low;
    std::int64_t high;
  };

  std::map<std::string, Span> sizes;  ///< The other sizes stay small.
  std::int64_t most_work;             ///< As Sizes::work counts it.
  bool scales_down = false;           ///< Whether smaller sizes will do, where these are too much work.
  std::int64_t calls = harness::Setup{}.calls;
  std::uint64_t turn = 0;  ///< Picks the kind of data.
};

/// The large cases of a run. Most climb each axis to 2^17, and every fifth has a million elements or more.
class LargeAims {
 public:
  explicit LargeAims(const CaseSpace& space);

  /// Nothing where the space has no room for it.
  [[nodiscard]] std::optional<Aim> at(std::uint64_t number, std::uint64_t seed) const;

 private:
  std::vector<Aim> cheap_;
  std::vector<Aim> dear_;
  std::vector<Aim> few_long_rows_;
};

/// For a kernel that compiles for each shape: every power of two up to 2^15 for each axis but the first.
std::vector<Aim> covering_aims(const CaseSpace& space);

/// Just past 2^31 and 2^32 elements: along one axis, and along two.
std::vector<Aim> huge_aims(const CaseSpace& space);

/// With the narrowest dtype alone, and small integer attributes, so that memory and the reference can cope.
CaseSpace narrowest(CaseSpace space);

/// Nothing if the space holds no such case.
std::optional<harness::Case> generate_aimed(const CaseSpace& space, Aim aim, std::uint64_t seed);

}  // namespace lockstep::properties
