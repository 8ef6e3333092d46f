// Judges one row of a top-k that promises less than the contract. Any answer that is valid under the promise
// passes, but indices must be distinct, in range, and hold their values.
#pragma once

#include <optional>
#include <string>

#include "harness/model/declaration.h"
#include "harness/tensor/tensor.h"

namespace lockstep::harness {

struct LooseSelection {
  const Tensor* data;
  const Tensor* values;
  const Tensor* indices;
  SelectionPromise promise;
  bool largest;
  bool sorted;

  /// The row is data[begin, end), with its own k. Returns what is wrong with its results.
  [[nodiscard]] std::optional<std::string> judge_row(std::int64_t row, std::int64_t begin, std::int64_t end,
                                                     std::int64_t k) const;
};

}  // namespace lockstep::harness
