// What top-k and segmented top-k have in common.
#pragma once

#include "harness/model/operation.h"

namespace lockstep::harness {

class SelectionOperation : public Operation {
 public:
  SelectionOperation(std::string name, Traits traits, const std::vector<AttributeSpec>& own_attributes = {});

  /// An attribute that is absent unless a case uses it, so that implementations that do not know it never get
  /// it. The fuzzer uses it only where a declaration names it.
  static AttributeSpec extension(std::string name) {
    return {.name = std::move(name), .kind = AttributeKind::Integer, .derived = true};
  }

  /// Without `sorted`, puts each row's pairs in the order of their indices. Spare slots stay where they are.
  /// With `values` 0, the values may be anything.
  bool normalize(const Problem& problem, std::vector<Tensor>& outputs) const override;
  [[nodiscard]] std::optional<std::uint64_t> tempting_bits(const Problem& problem) const override;

  [[nodiscard]] std::int64_t highest_index(const Problem& problem, IndexOrigin origin) const override;
  [[nodiscard]] std::optional<std::string> judge_loosely(const Problem& problem,
                                                         const std::vector<Tensor>& outputs,
                                                         const SelectionPromise& promise) const override;

 protected:
  /// The begin and the end of each row in the data, in turn.
  [[nodiscard]] virtual IntegerList row_bounds(const Problem& problem) const = 0;
  [[nodiscard]] virtual std::int64_t k_of_row(const Problem& problem, std::int64_t row) const;

  static Rejection common_rejection(const Problem& problem, std::int64_t longest_row);
  static std::vector<TensorType> winner_types(const Problem& problem, Shape leading_shape);
  static Attributes workload_attributes(Params& params);
};

}  // namespace lockstep::harness
