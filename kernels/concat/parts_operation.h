// What Dispatch needs to know of concat and of split_v, which differ only in direction.
#pragma once

#include <lockstep/split_v.h>

#include "kernels/common/dispatch.h"
#include "kernels/concat/parts.h"

namespace lockstep::inline LOCKSTEP_TARGET::parts {

template <class BuffersType, bool ToWhole>
struct PartsOperation {
  using Problem = ConcatProblem;
  using Buffers = BuffersType;
  using Algorithm = PartsAlgorithm;
  using Policy = PartsPolicy;
  static constexpr Algorithm kUnlimited = Algorithm::Wide;
  static constexpr auto kBuiltIn = ToWhole ? default_concat_policy : default_split_v_policy;
  static constexpr std::array kWorkFeatures{PartsFeature::Bytes, PartsFeature::Units, PartsFeature::Pieces};

  static Status check(const Problem& problem, const Policy& policy) {
    return first_failure(
        {Layout::check(problem, !ToWhole),
         require(policy.shared_offset_bytes >= 0, "the policy's shared_offset_bytes is negative"),
         require(is_within(policy.max_single_units, 0, 1 << 20),
                 "the policy's max_single_units must be 0 to 2^20")});
  }

  static Status check(const Problem& problem, const Buffers& buffers) {
    if (buffers.parts.size() != problem.sizes.size())
      return invalid("there must be one buffer for each size");
    const Layout layout(problem);
    Status status = check_pointer(buffers.whole, 1, problem.dtype);
    for (std::size_t i = 0; i < buffers.parts.size() && status.ok(); ++i) {
      status = check_pointer(buffers.parts[i], layout.row_bytes_of(i), problem.dtype);
    }
    return status;
  }

  static bool is_empty(const Problem& problem) {
    return std::find(problem.shape.begin(), problem.shape.end(), 0) != problem.shape.end();
  }

  static std::int64_t feature(const Problem& problem, PartsFeature feature) {
    const Layout layout(problem);
    return feature_at(feature, {layout.rows(), layout.filled_parts(), layout.rows() * layout.row_bytes(),
                                layout.row_bytes() / max_of<std::int64_t>(layout.filled_parts(), 1),
                                layout.has_equal_widths() ? 1 : 0, size_of(problem.dtype), layout.row_bytes(),
                                layout.unit_bytes(), layout.rows() * layout.row_bytes() / layout.unit_bytes(),
                                layout.rows() * layout.filled_parts()});
  }

  static Algorithm classic(const Problem& problem) {
    return Layout(problem).has_equal_widths() ? Algorithm::Fixed : Algorithm::Variable;
  }

  static Status run(Algorithm algorithm, const Problem& problem, const Buffers& buffers, const Policy& policy,
                    Execution& execution) {
    const Layout layout(problem);
    const Pointers pointers{buffers.whole, {buffers.parts.data(), buffers.parts.size()}, ToWhole};
    switch (algorithm) {
      case Algorithm::Fixed:
        return fixed(layout, pointers, execution);
      case Algorithm::Variable:
        variable(layout, pointers, policy, execution);
        break;
      case Algorithm::Staged:
        staged(layout, pointers, execution);
        break;
      default:
        wide(layout, pointers, policy, execution);
    }
    return {};
  }
};

}  // namespace lockstep::inline LOCKSTEP_TARGET::parts
