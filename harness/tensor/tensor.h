// A dense, row-major tensor in host memory.
#pragma once

#include <lockstep/dtype.h>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace lockstep::harness {

using Shape = std::vector<std::int64_t>;

inline constexpr std::size_t kMaxRank = 32;
/// Loops over fewer elements than this stay on one core.
inline constexpr std::int64_t kParallelFrom = std::int64_t{1} << 18;

std::int64_t product(std::span<const std::int64_t> extents);

struct TensorType {
  DType dtype = DType::Float32;
  Shape shape;

  [[nodiscard]] std::int64_t size() const { return product(shape); }
  [[nodiscard]] std::size_t bytes() const { return static_cast<std::size_t>(size() * size_of(dtype)); }
  /// The tensor as a matrix whose rows run along its last axis.
  [[nodiscard]] std::int64_t cols() const { return shape.empty() ? 1 : shape.back(); }
  [[nodiscard]] std::int64_t rows() const {
    return shape.empty() ? 1 : product(std::span(shape).first(shape.size() - 1));
  }

  bool operator==(const TensorType&) const = default;
};

/// Such as "float32[2,3]".
std::string to_string(const TensorType& type);

/// Throws BadInput that lists the names.
DType parse_dtype(std::string_view name);

/// This machine's, or its container's.
double memory_bytes();

/// Throws BadInput if the shape is malformed, or if `copies` of such a tensor exceed this machine's memory.
void check_fits_memory(const TensorType& type, int copies = 1);

/// Copies share their elements, so only the code that makes a tensor writes to it.
class Tensor : public TensorType {
 public:
  /// Filled with zeros. Throws BadInput if memory cannot hold it.
  explicit Tensor(TensorType type);
  Tensor(DType dtype, Shape shape) : Tensor(TensorType{dtype, std::move(shape)}) {}

  /// A tensor of any size without elements, for planning. Its data is null.
  static Tensor outline(TensorType type);

  /// A tensor of an integer dtype from values that fit it.
  static Tensor of_integers(DType dtype, Shape shape, std::span<const std::int64_t> values);

  [[nodiscard]] const TensorType& type() const { return *this; }
  [[nodiscard]] Tensor clone() const;
  /// The elements from `first` on, in another shape. Shares them.
  [[nodiscard]] Tensor view(Shape view_shape, std::int64_t first = 0) const;

  template <class T = std::byte>
  [[nodiscard]] T* data() const {
    return static_cast<T*>(storage_.get());
  }
  [[nodiscard]] std::byte* element(std::int64_t index) const { return data() + index * size_of(dtype); }

  /// For dtypes of up to 8 bytes.
  [[nodiscard]] std::uint64_t bits(std::int64_t index) const;
  void set_bits(std::int64_t index, std::uint64_t bits) const;
  /// For signed integers.
  [[nodiscard]] std::int64_t integer(std::int64_t index) const;
  [[nodiscard]] std::vector<std::int64_t> integers() const;

  /// A complex tensor as a real one with a last axis of 2; any other as it is. Shares the elements.
  [[nodiscard]] Tensor as_real() const;

 private:
  Tensor() = default;

  std::shared_ptr<void> storage_;
};

/// The elements in the opposite order.
Tensor reversed(const Tensor& tensor);

/// Without the positions [begin, end) along `axis`.
Tensor without_range(const Tensor& tensor, std::size_t axis, std::int64_t begin, std::int64_t end);

/// A float tensor rounded to another float dtype. It may share the elements.
Tensor with_float_dtype(const Tensor& floats, DType dtype);

/// An integer tensor converted to another integer dtype.
Tensor with_index_dtype(const Tensor& indices, DType dtype);

/// memcpy on all cores, which also takes no bytes from a null pointer.
void copy_bytes(std::byte* target, const std::byte* source, std::size_t bytes);

}  // namespace lockstep::harness
