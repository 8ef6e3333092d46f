// The ways in which a tensor's elements may lie in a buffer.
#pragma once

#include <lockstep/names.h>

#include <array>
#include <functional>
#include <vector>

#include "harness/tensor/tensor.h"

namespace lockstep::harness {

/// One that needs more axes than a tensor has leaves it dense.
enum class Layout {
  Dense,
  Stepped,           ///< x[..., ::2]
  SteppedRows,       ///< x[..., ::2, :]
  Transposed,        ///< The last two axes have changed places in memory.
  Broadcast,         ///< One slice stands for all along the first axis.
  BroadcastColumns,  ///< The same along the last axis.
  ChannelsLast,      ///< Axis 1 is the innermost in memory.
};

/// Tensors past the end of the list are dense.
inline Layout layout_at(const std::vector<Layout>& layouts, std::size_t tensor) {
  return tensor < layouts.size() ? layouts[tensor] : Layout::Dense;
}

inline bool is_broadcast(Layout layout) {
  return layout == Layout::Broadcast || layout == Layout::BroadcastColumns;
}

/// Where the elements of a tensor lie. Strides and offsets count elements.
class Strided {
 public:
  /// `row_padding` lies between the rows of a dense layout.
  Strided(TensorType type, Layout layout, std::int64_t row_padding = 0);

  [[nodiscard]] const Shape& strides() const { return strides_; }
  /// From the first element to just past the last.
  [[nodiscard]] std::int64_t span() const;
  [[nodiscard]] bool is_contiguous() const { return run_ == type_.size(); }

  // The tensor may be shorter than the type, and is then its first elements.
  void scatter(const Tensor& tensor, std::byte* buffer) const;
  void gather(const std::byte* buffer, const Tensor& tensor) const;
  /// Overwrites the places of the first `count` elements.
  void erase(std::byte* buffer, std::int64_t count, std::byte value) const;

 private:
  /// Visits the stretches that are contiguous in both the tensor and the buffer. All three are in bytes.
  void for_each_run(std::int64_t count, const std::function<void(std::size_t in_tensor, std::size_t in_buffer,
                                                                 std::size_t length)>& visit) const;

  TensorType type_;
  Shape strides_;
  std::size_t outer_axes_;  ///< Those that lie outside a run.
  std::int64_t run_ = 1;
};

/// What is read back from a buffer in this layout. Only a broadcast changes anything.
Tensor as_seen_in(const Tensor& tensor, Layout layout);

}  // namespace lockstep::harness

template <>
struct lockstep::Names<lockstep::harness::Layout> {
  static constexpr std::array kAll{"dense",     "stepped",           "stepped_rows", "transposed",
                                   "broadcast", "broadcast_columns", "channels_last"};
};
