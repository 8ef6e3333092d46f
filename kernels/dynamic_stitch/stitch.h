// A stitch as its kernels see it: the inputs' slices numbered in one sequence, in which the later wins.
#pragma once

#include <lockstep/dynamic_stitch.h>

#include "kernels/common/copy_slices.h"
#include "kernels/common/index_array.h"
#include "kernels/common/range_table.h"
#include "kernels/common/report.h"

namespace lockstep::inline LOCKSTEP_TARGET::stitch {

/// An input that is not empty.
struct Input {
  IndexInput indices;
  const std::byte* data;
  std::int64_t first;  ///< The number of its first slice.
};

struct Stitch {
  RangeTable<Input> inputs;
  std::int64_t slices;
  std::int64_t rows;
  std::int64_t slice_bytes;
  std::byte* output;
  DeviceStatus* status;
  int widest_unit;
  std::uint64_t* highest_index;  ///< May be null. Unsigned, so that a negative index is above all others.

  [[nodiscard]] SIMT_DEVICE const std::byte* source(const Input* input, std::int64_t slice) const {
    return input->data + (slice - input->first) * slice_bytes;
  }

  [[nodiscard]] SIMT_DEVICE bool check_row(std::int64_t row) const {
    if (row >= 0 && row < rows) return true;
    simt::mark<"dynamic_stitch.bad_index">();
    report(status, DeviceStatus::BadIndex);
    return false;
  }
};

/// `wide_table` makes the table of winners 64-bit.
void gather(const Stitch& stitch, int element_bytes, bool wide_table, Execution& execution);
void wide_gather(const Stitch& stitch, bool wide_table, Execution& execution);
/// Slices must not be empty.
void scatter(const Stitch& stitch, Execution& execution);
/// A quicker way of `scatter` for some problems. Returns false, with nothing launched, for the others.
bool try_windows(const Stitch& stitch, std::int64_t min_rows, Execution& execution);
/// Finds `highest_index` too, as the gathers do.
void check_indices(const Stitch& stitch, Execution& execution);

}  // namespace lockstep::inline LOCKSTEP_TARGET::stitch
