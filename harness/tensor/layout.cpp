#include "harness/tensor/layout.h"

#include <algorithm>
#include <cstring>
#include <numeric>
#include <utility>

namespace lockstep::harness {
namespace {

/// From the innermost in memory outward.
std::vector<std::size_t> axes_in_memory(std::size_t rank, Layout layout) {
  std::vector<std::size_t> axes(rank);
  std::iota(axes.rbegin(), axes.rend(), 0);
  if (layout == Layout::Transposed && rank >= 2) std::swap(axes[0], axes[1]);
  if (layout == Layout::ChannelsLast && rank >= 3) std::rotate(axes.begin(), axes.end() - 2, axes.end() - 1);
  return axes;
}

}  // namespace

Strided::Strided(TensorType type, Layout layout, std::int64_t row_padding)
    : type_(std::move(type)), strides_(type_.shape.size(), 0), outer_axes_(type_.shape.size()) {
  const std::size_t rank = type_.shape.size();
  std::int64_t stride = layout == Layout::Stepped ? 2 : 1;
  for (const std::size_t axis : axes_in_memory(rank, layout)) {
    const bool is_last = axis + 1 == rank;
    if ((layout == Layout::Broadcast && axis == 0) || (layout == Layout::BroadcastColumns && is_last))
      continue;
    strides_[axis] = stride;
    stride *= type_.shape[axis];
    if (is_last && layout == Layout::SteppedRows) stride *= 2;
    if (is_last && layout == Layout::Dense) stride += row_padding;
  }
  while (outer_axes_ > 0 && (strides_[outer_axes_ - 1] == run_ || type_.shape[outer_axes_ - 1] <= 1))
    run_ *= type_.shape[--outer_axes_];
}

std::int64_t Strided::span() const {
  if (type_.size() == 0) return 0;
  std::int64_t last = 0;
  for (std::size_t axis = 0; axis < strides_.size(); ++axis) last += (type_.shape[axis] - 1) * strides_[axis];
  return last + 1;
}

void Strided::for_each_run(std::int64_t count,
                           const std::function<void(std::size_t, std::size_t, std::size_t)>& visit) const {
  const auto bytes = [width = size_of(type_.dtype)](std::int64_t elements) {
    return static_cast<std::size_t>(elements * width);
  };
  Shape position(outer_axes_, 0);
  for (std::int64_t first = 0, offset = 0; first < count; first += run_) {
    visit(bytes(first), bytes(offset), bytes(std::min(run_, count - first)));
    for (std::size_t axis = outer_axes_; axis-- > 0;) {
      offset += strides_[axis];
      if (++position[axis] < type_.shape[axis]) break;
      offset -= strides_[axis] * std::exchange(position[axis], 0);
    }
  }
}

void Strided::scatter(const Tensor& tensor, std::byte* buffer) const {
  for_each_run(tensor.size(), [&](std::size_t in_tensor, std::size_t in_buffer, std::size_t length) {
    copy_bytes(buffer + in_buffer, tensor.data() + in_tensor, length);
  });
}

void Strided::gather(const std::byte* buffer, const Tensor& tensor) const {
  for_each_run(tensor.size(), [&](std::size_t in_tensor, std::size_t in_buffer, std::size_t length) {
    copy_bytes(tensor.data() + in_tensor, buffer + in_buffer, length);
  });
}

void Strided::erase(std::byte* buffer, std::int64_t count, std::byte value) const {
  for_each_run(count, [&](std::size_t /*in_tensor*/, std::size_t in_buffer, std::size_t length) {
    std::memset(buffer + in_buffer, static_cast<int>(value), length);
  });
}

Tensor as_seen_in(const Tensor& tensor, Layout layout) {
  if (!is_broadcast(layout)) return tensor;
  const Strided strided(tensor.type(), layout);
  const Tensor buffer(tensor.dtype, {strided.span()});
  strided.scatter(tensor, buffer.data());
  Tensor seen(tensor.type());
  strided.gather(buffer.data(), seen);
  return seen;
}

}  // namespace lockstep::harness
