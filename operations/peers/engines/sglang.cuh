#pragma once

#include "operations/peers/engines/tvm_tensor.cuh"

namespace lockstep::benchmarks {

/// Defined in sglang_kernel.cu.
template <class Score>
struct Sglang {
  static void plan(const TvmScores& scores, const TvmTensor& metadata);
  static void select(const TvmScores& scores, const TvmTensor& metadata);
};

}  // namespace lockstep::benchmarks
