// A mask as the kernels of `where` see it, and the way from flat positions to coordinates.
#pragma once

#include <lockstep/where.h>

#include "kernels/common/divisor.h"
#include "kernels/common/execution.h"

namespace lockstep::inline LOCKSTEP_TARGET::masks {

inline constexpr unsigned kMaxRank = simt::kWarpSize;

/// An element is one word or, if complex, two. It is true if a word has any bit of `value_bits`, which
/// leaves out the sign of a float.
struct Mask {
  const void* data;
  std::int64_t size;
  int word_bytes;
  bool is_complex;
  std::uint64_t value_bits;

  template <class Word>
  [[nodiscard]] SIMT_HOST_DEVICE Word load(std::int64_t position) const {
    const auto* words = static_cast<const Word*>(data);
    return is_complex ? words[2 * position] | words[2 * position + 1] : words[position];
  }

  template <class Word>
  [[nodiscard]] SIMT_HOST_DEVICE bool is_true(Word loaded) const {
    return (loaded & static_cast<Word>(value_bits)) != 0;
  }
};

struct Output {
  std::span<const std::int64_t> shape;
  std::int64_t* coordinates;
  std::int64_t capacity;
  std::int64_t* count;
};

/// One coordinate of a flat position.
template <class Position>
struct Axis {
  Divisor<Position> stride;
  Divisor<Position> extent;

  [[nodiscard]] SIMT_DEVICE Position coordinate(Position flat) const {
    return extent.divide(stride.divide(flat).quotient).remainder;
  }
};

template <class Position>
struct Axes {
  unsigned rank;
  Axis<Position> at[kMaxRank];

  /// No extent may be 0.
  static Axes of(std::span<const std::int64_t> shape) {
    Axes axes{static_cast<unsigned>(shape.size()), {}};
    Position stride = 1;
    for (std::size_t axis = shape.size(); axis-- > 0;) {
      axes.at[axis] = {Divisor(stride), Divisor(static_cast<Position>(shape[axis]))};
      stride *= static_cast<Position>(shape[axis]);
    }
    return axes;
  }
};

void select(const Mask& mask, const Output& output, bool wide_positions, Execution& execution);
void look_back(const Mask& mask, const Output& output, bool wide_positions, Execution& execution);

}  // namespace lockstep::inline LOCKSTEP_TARGET::masks
