// Seeded contents for a tensor of any size. A recipe gives the same bits on every backend.
#pragma once

#include <lockstep/names.h>

#include <array>
#include <cstdint>
#include <limits>
#include <optional>

#include "harness/tensor/tensor.h"

namespace lockstep::harness {

/// docs/formats.md describes each. Stored cases depend on them, so none ever changes.
enum class DataKind {
  Normal,
  Ascending,
  Descending,
  Ties,
  Narrow,
  Lognormal,
  Masked,
  Special,
  Bits,
  Prefix,
  Runs,
  Constant,
  Range,
  Sparse,
};

/// Moves what a kind draws in float64 to where an operation needs it: shift + scale * 2^(spread * normal) *
/// drawn, kept within [min, max] and the finite numbers of the dtype.
struct Placement {
  double scale = 1;
  double shift = 0;
  double spread = 0;
  double min = std::numeric_limits<double>::lowest();
  double max = std::numeric_limits<double>::max();

  bool operator==(const Placement&) const = default;
};

struct Recipe {
  DataKind kind = DataKind::Normal;
  std::uint64_t seed = 0;
  bool sorted = false;      ///< Sorts each row afterwards.
  std::int64_t bound = 16;  ///< Range: values lie in [0, bound).
  double density = 0.5;     ///< Sparse: the share that is not zero.

  bool nan = true;       ///< If false, 1 stands in for NaN.
  bool infinity = true;  ///< If false, the largest finite numbers stand in for the infinities.

  std::optional<Placement> placement = std::nullopt;

  bool operator==(const Recipe&) const = default;
};

/// Throws BadInput that lists the names.
DataKind parse_data_kind(std::string_view name);

Tensor cook(const TensorType& type, const Recipe& recipe);

/// Gives what `cook` gives, but keeps the elements that it drew. A sweep wants the same ones in many shapes,
/// and drawing them takes longer than timing the kernels.
class Pantry {
 public:
  /// The result may share its elements with others.
  Tensor cook(const TensorType& type, const Recipe& recipe);

 private:
  struct Stock {
    Recipe recipe;
    Tensor elements;
  };

  std::vector<Stock> stocks_;
};

/// Sorts along the last axis, in the contract's order.
void sort_rows(const Tensor& tensor);

}  // namespace lockstep::harness

template <>
struct lockstep::Names<lockstep::harness::DataKind> {
  static constexpr std::array kAll{"normal",    "ascending", "descending", "ties",  "narrow",
                                   "lognormal", "masked",    "special",    "bits",  "prefix",
                                   "runs",      "constant",  "range",      "sparse"};
};
