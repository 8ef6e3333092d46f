// Learns about an operation by running its reference on other inputs.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "harness/judge/judge.h"

namespace lockstep::harness {

using Tensors = std::vector<Tensor>;

/// Random relative changes to every float input.
struct Nudge {
  double share = 0;  ///< Each element moves by up to this share of itself. Negated, it moves the other way.
  std::uint64_t seed = 0;
  /// Equal values move together, as their rounding errors do. Otherwise each moves alone, so that ties break,
  /// and zeros step to one side.
  bool by_value = false;
};

/// The question must outlive it. A reference may refuse any input but the question's own, and nothing is
/// learnt then.
class Probes {
 public:
  explicit Probes(const Question& question) : question_(question) {}

  /// The outputs in float64, with the intermediates moved by up to that share too, unless they are hidden.
  std::optional<Tensors> nudged(const Nudge& nudge, double intermediates);

  struct BothPrecisions {
    Tensors narrow;
    Tensors wide;
  };
  /// The outputs in float32 and in float64, of the same inputs.
  [[nodiscard]] std::optional<BothPrecisions> in_both_precisions(const Nudge& nudge) const;

  /// An estimate of the most elements of this input that one sum adds up.
  [[nodiscard]] double terms_from(std::size_t input) const;

  /// Whether the outputs are this input's elements times weights, plus something else.
  [[nodiscard]] bool is_weighted(std::size_t input) const;

 private:
  [[nodiscard]] std::optional<Tensors> run(Tensors inputs, const Evaluation& evaluation = {}) const;
  [[nodiscard]] Tensors moved_inputs(const Nudge& nudge) const;
  [[nodiscard]] double traced_terms(std::size_t input, std::int64_t position) const;

  const Question& question_;
  bool hides_intermediates_ = false;
};

}  // namespace lockstep::harness
