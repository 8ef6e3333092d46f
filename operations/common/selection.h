// What top-k and segmented top-k have in common.
#pragma once

#include "harness/model/operation.h"

namespace lockstep::harness {

class SelectionOperation : public Operation {
 public:
  SelectionOperation(std::string name, Traits traits);

  /// Without `sorted`, puts each row's pairs in the order of their indices. Spare slots stay where they are.
  bool normalize(const Problem& problem, std::vector<Tensor>& outputs) const override;
  [[nodiscard]] std::optional<std::uint64_t> tempting_bits(const Problem& problem) const override;

  [[nodiscard]] std::int64_t highest_index(const Problem& problem, IndexOrigin origin) const override;
  [[nodiscard]] std::optional<std::string> judge_loosely(const Problem& problem,
                                                         const std::vector<Tensor>& outputs,
                                                         const SelectionPromise& promise) const override;

 protected:
  /// The begin and the end of each row in the data, in turn.
  [[nodiscard]] virtual IntegerList row_bounds(const Problem& problem) const = 0;

  static Rejection common_rejection(const Problem& problem, std::int64_t longest_row);
  static std::vector<TensorType> winner_types(const Problem& problem, Shape leading_shape);
  static Attributes workload_attributes(Params& params);
};

}  // namespace lockstep::harness
