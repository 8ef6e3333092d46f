// What top-k and segmented top-k have in common.
#pragma once

#include "harness/operations/operation.h"

namespace lockstep::harness {

class SelectionOperation : public Operation {
 public:
  SelectionOperation(std::string name, std::size_t input_count);

  /// Without `sorted`, puts each row's pairs in the order of their indices. Spare slots stay where they are.
  bool normalize(const Problem& problem, std::vector<Tensor>& outputs) const override;
  [[nodiscard]] std::optional<std::uint64_t> tempting_bits(const Problem& problem) const override;

 protected:
  static Rejection common_rejection(const Problem& problem, std::int64_t longest_row);
  static std::vector<TensorType> winner_types(const Problem& problem, Shape leading_shape);
  static Attributes workload_attributes(Params& params);
};

}  // namespace lockstep::harness
