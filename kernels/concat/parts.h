// Concat and split_v as one job: moving the columns of a matrix, the whole, to or from its parts.
#pragma once

#include <lockstep/concat.h>

#include "kernels/common/arguments.h"
#include "kernels/common/range_table.h"
#include "kernels/common/units.h"

namespace lockstep::inline LOCKSTEP_TARGET::parts {

/// A valid problem, seen as a matrix.
class Layout {
 public:
  /// `allow_rest` lets one size be -1.
  static Status check(const ConcatProblem& problem, bool allow_rest);
  explicit Layout(const ConcatProblem& problem);

  [[nodiscard]] DType dtype() const { return dtype_; }
  [[nodiscard]] std::int64_t rows() const { return rows_; }
  [[nodiscard]] std::int64_t row_bytes() const { return row_bytes_; }
  [[nodiscard]] std::int64_t widest_bytes() const { return widest_bytes_; }
  [[nodiscard]] std::size_t part_count() const { return sizes_.size(); }
  [[nodiscard]] std::int64_t filled_parts() const { return filled_parts_; }
  [[nodiscard]] bool has_equal_widths() const { return equal_widths_; }
  [[nodiscard]] int unit_bytes() const { return widths_.bytes(); }
  [[nodiscard]] std::int64_t row_bytes_of(std::size_t part) const {
    return (sizes_[part] < 0 ? rest_ : sizes_[part]) * step_bytes_;
  }

 private:
  DType dtype_;
  std::span<const std::int64_t> sizes_;
  std::int64_t rows_ = 1;
  std::int64_t step_bytes_;
  std::int64_t row_bytes_ = 0;
  std::int64_t widest_bytes_ = 0;
  std::int64_t rest_ = 0;
  std::int64_t filled_parts_ = 0;
  bool equal_widths_ = true;
  CommonAlignment widths_;
};

/// Only the side that `to_whole` names is written.
struct Pointers {
  const void* whole = nullptr;
  std::span<const void* const> parts = {};
  bool to_whole = false;
};

/// A part that is not empty. Its width is the distance to the next one's `first`.
template <class Unit = std::byte>
struct Part {
  Unit* data;
  std::int64_t first;  ///< Its first column in the whole.
};

/// What a kernel gets. Columns count units.
template <class Unit>
struct Matrix {
  Unit* whole;
  std::int64_t rows;
  std::int64_t cols;
  bool to_whole;
  RangeTable<Part<Unit>> parts;

  SIMT_DEVICE static Unit* locate(const Part<Unit>* part, std::int64_t row, std::int64_t column) {
    return part->data + row * (part[1].first - part->first) + (column - part->first);
  }

  SIMT_DEVICE void move(Unit* in_whole, Unit* in_part) const {
    *(to_whole ? in_whole : in_part) = *(to_whole ? in_part : in_whole);
  }
};

/// The bytes of the widest unit that every part allows, up to `most`.
inline int widest_unit(const Layout& layout, const Pointers& pointers, int most) {
  CommonAlignment alignment;
  alignment.include(most);
  alignment.include(layout.unit_bytes());
  alignment.include(pointers.whole);
  for (std::size_t i = 0; i < pointers.parts.size(); ++i) {
    if (layout.row_bytes_of(i) == 0) continue;

    alignment.include(pointers.parts[i]);
  }
  return alignment.bytes();
}

template <class Unit>
Unit* as_units(const void* data) {
  return static_cast<Unit*>(const_cast<void*>(data));
}

/// A function that gives each Part in turn, and then the mark of their end.
template <class Unit>
auto part_by_part(const Layout& layout, const Pointers& pointers) {
  return [&, index = std::size_t{0}, column = std::int64_t{0}]() mutable {
    while (index < layout.part_count() && layout.row_bytes_of(index) == 0) ++index;
    if (index == layout.part_count()) return Part<Unit>{nullptr, column};
    const Part<Unit> part{as_units<Unit>(pointers.parts[index]), column};
    column += layout.row_bytes_of(index++) / static_cast<std::int64_t>(sizeof(Unit));
    return part;
  };
}

/// Calls `function(matrix)` with units as wide as every part allows, up to `max_unit_bytes`.
template <class Function>
void with_matrix(const Layout& layout, const Pointers& pointers, int max_unit_bytes, std::int64_t max_inline,
                 Execution& execution, Function function) {
  with_unit(widest_unit(layout, pointers, max_unit_bytes), [&]<class Unit>(Unit) {
    function(Matrix<Unit>{as_units<Unit>(pointers.whole), layout.rows(),
                          layout.row_bytes() / static_cast<std::int64_t>(sizeof(Unit)), pointers.to_whole,
                          make_range_table<Part<Unit>>(layout.filled_parts(), max_inline,
                                                       part_by_part<Unit>(layout, pointers), execution)});
  });
}

inline constexpr std::int64_t kClassicInline = 8;
inline constexpr std::int64_t kMostInline = RangeTable<Part<>>::kMaxInline;

/// A warp that realigns narrow units waits for each piece in turn, which pays only if pieces are long.
constexpr bool is_worth_realigning(int unit_bytes, std::int64_t mean_piece_bytes) {
  return unit_bytes <= 2 && mean_piece_bytes >= 384;
}

Status fixed(const Layout& layout, const Pointers& pointers, Execution& execution);
void variable(const Layout& layout, const Pointers& pointers, const PartsPolicy& policy,
              Execution& execution);
void wide(const Layout& layout, const Pointers& pointers, const PartsPolicy& policy, Execution& execution);
/// A quicker way of `wide` for some problems. Returns false, with nothing launched, for the others.
bool try_by_part(const Layout& layout, const Pointers& pointers, const PartsPolicy& policy,
                 Execution& execution);
void staged(const Layout& layout, const Pointers& pointers, Execution& execution);

}  // namespace lockstep::inline LOCKSTEP_TARGET::parts
