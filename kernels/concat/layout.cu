#include "kernels/concat/parts.h"

namespace lockstep::inline LOCKSTEP_TARGET::parts {
namespace {

std::size_t axis_of(const ConcatProblem& problem) {
  return static_cast<std::size_t>(problem.axis < 0 ? problem.axis + std::ssize(problem.shape) : problem.axis);
}

}  // namespace

Status Layout::check(const ConcatProblem& problem, bool allow_rest) {
  const std::int64_t rank = std::ssize(problem.shape);
  const Status status = first_failure(
      {check_dtype(problem.dtype), check_shape(problem.shape),
       require(is_within(problem.axis, -rank, rank - 1), "the axis is out of range"),
       require(is_within(std::ssize(problem.sizes), 1, INT32_MAX), "there must be 1 to 2^31 - 1 parts")});
  if (!status.ok()) return status;

  std::int64_t left = problem.shape[axis_of(problem)];
  bool has_rest = false;
  for (const std::int64_t size : problem.sizes) {
    if (size == -1 && allow_rest) {
      if (has_rest) return invalid("more than one size is -1");
      has_rest = true;
      continue;
    }
    if (size < 0) return invalid("a part's size is negative");
    if (size > left) return invalid("the sizes add up to more than the axis");
    left -= size;
  }
  return require(left == 0 || has_rest, "the sizes add up to less than the axis");
}

Layout::Layout(const ConcatProblem& problem)
    : dtype_(problem.dtype), sizes_(problem.sizes), step_bytes_(size_of(problem.dtype)) {
  const std::size_t axis = axis_of(problem);
  for (const std::int64_t extent : problem.shape.first(axis)) rows_ *= extent;
  for (const std::int64_t extent : problem.shape.subspan(axis + 1)) step_bytes_ *= extent;
  row_bytes_ = problem.shape[axis] * step_bytes_;
  rest_ = problem.shape[axis];
  for (const std::int64_t size : sizes_) rest_ -= max_of<std::int64_t>(size, 0);
  for (std::size_t part = 0; part < sizes_.size(); ++part) {
    widths_.include(row_bytes_of(part));
    widest_bytes_ = max_of(widest_bytes_, row_bytes_of(part));
    filled_parts_ += row_bytes_of(part) > 0 ? 1 : 0;
    equal_widths_ = equal_widths_ && row_bytes_of(part) == row_bytes_of(0);
  }
}

}  // namespace lockstep::inline LOCKSTEP_TARGET::parts
