// The coordinates of a mask's true elements, in row-major order.
//
// Every value but zero is true: NaN and subnormals are, and -0 is not. A complex number is true if either
// part is.
#pragma once

#include <lockstep/call.h>
#include <lockstep/dtype.h>
#include <lockstep/names.h>
#include <lockstep/policy.h>

#include <array>
#include <cstdint>
#include <span>

namespace lockstep {

struct WhereProblem {
  DType dtype = DType::Bool;
  std::span<const std::int64_t> shape = {};  ///< Host memory. Up to 32 axes.
  std::int64_t capacity = 0;                 ///< Rows that the coordinates have room for.
};

struct WhereBuffers {
  const void* mask = nullptr;
  std::int64_t* coordinates = nullptr;  ///< [capacity, rank]. Rows past the count are left untouched.
  std::int64_t* count = nullptr;  ///< In device memory. The full count, even if it exceeds the capacity.
};

enum class WhereAlgorithm : std::int32_t {
  Auto,
  Classic,   ///< Always Select.
  Select,    ///< Classic: CUB counts and selects flat positions, and a second kernel makes coordinates.
  LookBack,  ///< One pass over bit masks, with the coordinates fused in. It has no limits.
};

enum class WhereFeature : std::int32_t { Size, Rank, ElementBytes };

template <>
struct Names<WhereAlgorithm> {
  static constexpr std::array kAll{"auto", "classic", "select", "look_back"};
};

template <>
struct Names<WhereFeature> {
  static constexpr std::array kAll{"size", "rank", "element_bytes"};
};

struct WherePolicy : Policy<WhereAlgorithm, WhereFeature> {
  /// The most elements whose positions are held in 32 bits: 0 to 2^32 - 1.
  std::int64_t max_narrow_count = 0xffffffff;
};

inline namespace LOCKSTEP_TARGET {

const WherePolicy& default_where_policy();
std::int64_t feature_of(const WhereProblem& problem, WhereFeature feature);

Plan<WhereAlgorithm> plan_where(const WhereProblem& problem, WhereAlgorithm algorithm = WhereAlgorithm::Auto,
                                const WherePolicy& policy = default_where_policy());

Status where(const WhereProblem& problem, const WhereBuffers& buffers, Workspace workspace, Stream stream,
             WhereAlgorithm algorithm = WhereAlgorithm::Auto,
             const WherePolicy& policy = default_where_policy());

}  // namespace LOCKSTEP_TARGET
}  // namespace lockstep
