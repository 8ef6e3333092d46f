#include "harness/tensor/tensor.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <functional>
#include <numeric>

#include "harness/support/errors.h"
#include "harness/support/text.h"
#include "harness/tensor/scalar.h"

namespace lockstep::harness {
namespace {

static_assert(std::endian::native == std::endian::little, "bits() and set_bits() copy the low bytes");

constexpr std::size_t kHugePage = std::size_t{2} << 20;

std::shared_ptr<void> allocate_zeros(std::size_t bytes) {
  if (bytes < 2 * kHugePage) return {std::calloc(std::max<std::size_t>(bytes, 1), 1), std::free};
  // Faulting in small pages takes longer than filling them.
  void* memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) return nullptr;
  madvise(memory, bytes, MADV_HUGEPAGE);
  return {memory, [bytes](void* address) { munmap(address, bytes); }};
}

}  // namespace

std::int64_t product(std::span<const std::int64_t> extents) {
  return std::accumulate(extents.begin(), extents.end(), std::int64_t{1}, std::multiplies{});
}

std::string to_string(const TensorType& type) {
  return fmt::format("{}[{}]", name_of(type.dtype), fmt::join(type.shape, ","));
}

DType parse_dtype(std::string_view name) {
  std::vector<std::string_view> names;
  for (int code = 0; code < kNamedDTypeCount; ++code) {
    if (name_of(static_cast<DType>(code)) == name) return static_cast<DType>(code);
    names.push_back(name_of(static_cast<DType>(code)));
  }
  throw BadInput("unknown dtype \"{}\"; the dtypes are {}", printable(name), fmt::join(names, ", "));
}

double memory_bytes() {
  static const double bytes = [] {
    const double physical = static_cast<double>(sysconf(_SC_PHYS_PAGES)) * static_cast<double>(getpagesize());
    double container = 0;
    std::ifstream("/sys/fs/cgroup/memory.max") >> container;
    return container > 0 ? std::min(physical, container) : physical;
  }();
  return bytes;
}

void check_fits_memory(const TensorType& type, int copies) {
  if (type.shape.size() > kMaxRank) throw BadInput("a shape has more than {} axes", kMaxRank);
  double elements = 1;
  for (const std::int64_t extent : type.shape) {
    if (extent < 0) throw BadInput("{} has a negative size", to_string(type));
    elements *= static_cast<double>(std::max<std::int64_t>(extent, 1));
  }
  const bool empty = std::ranges::count(type.shape, 0) > 0;
  if (empty && elements > 0x1p48)
    throw BadInput("the other sizes of {} multiply to over 2^48", to_string(type));
  const double needed = empty ? 0 : elements * size_of(type.dtype) * copies;
  if (needed > memory_bytes()) {
    throw BadInput("memory cannot hold {}: it needs {:.3g} GiB, and this machine has {:.3g} GiB",
                   to_string(type), needed / 0x1p30, memory_bytes() / 0x1p30);
  }
}

Tensor::Tensor(TensorType type) : TensorType(std::move(type)) {
  check_fits_memory(*this);
  storage_ = allocate_zeros(bytes());
  if (storage_ == nullptr) throw BadInput("memory cannot hold {}", to_string(*this));
}

Tensor Tensor::outline(TensorType type) {
  double elements = 1;
  for (const std::int64_t extent : type.shape)
    elements *= static_cast<double>(std::max<std::int64_t>(extent, 1));
  if (elements > 0x1p48) throw BadInput("the sizes of {} multiply to over 2^48", to_string(type));
  Tensor tensor;
  static_cast<TensorType&>(tensor) = std::move(type);
  return tensor;
}

Tensor Tensor::of_integers(DType dtype, Shape shape, std::span<const std::int64_t> values) {
  Tensor tensor(dtype, std::move(shape));
  const std::int64_t size = tensor.size();
#pragma omp parallel for if (size >= kParallelFrom)
  for (std::int64_t i = 0; i < size; ++i) tensor.set_bits(i, static_cast<std::uint64_t>(values[i]));
  return tensor;
}

Tensor Tensor::clone() const {
  Tensor copy(type());
  copy_bytes(copy.data(), data(), bytes());
  return copy;
}

Tensor Tensor::view(Shape view_shape, std::int64_t first) const {
  Tensor part = *this;
  part.shape = std::move(view_shape);
  if (storage_ != nullptr) part.storage_ = {storage_, element(first)};
  return part;
}

std::uint64_t Tensor::bits(std::int64_t index) const {
  switch (size_of(dtype)) {
    case 1:
      return data<std::uint8_t>()[index];
    case 2:
      return data<std::uint16_t>()[index];
    case 4:
      return data<std::uint32_t>()[index];
    default:
      return data<std::uint64_t>()[index];
  }
}

void Tensor::set_bits(std::int64_t index, std::uint64_t bits) const {
  std::memcpy(element(index), &bits, static_cast<std::size_t>(size_of(dtype)));
}

std::int64_t Tensor::integer(std::int64_t index) const {
  const int spare_bits = 64 - 8 * size_of(dtype);
  return static_cast<std::int64_t>(bits(index) << spare_bits) >> spare_bits;
}

std::vector<std::int64_t> Tensor::integers() const {
  std::vector<std::int64_t> values(static_cast<std::size_t>(size()));
  for (std::int64_t i = 0; std::int64_t& value : values) value = integer(i++);
  return values;
}

Tensor Tensor::as_real() const {
  Tensor real = *this;
  if (is_complex(dtype)) {
    real.dtype = dtype == DType::Complex64 ? DType::Float32 : DType::Float64;
    real.shape.push_back(2);
  }
  return real;
}

Tensor reversed(const Tensor& tensor) {
  Tensor result(tensor.type());
  const std::int64_t size = tensor.size();
  const auto width = static_cast<std::size_t>(size_of(tensor.dtype));
#pragma omp parallel for if (size >= kParallelFrom)
  for (std::int64_t i = 0; i < size; ++i) std::memcpy(result.element(i), tensor.element(size - 1 - i), width);
  return result;
}

Tensor without_range(const Tensor& tensor, std::size_t axis, std::int64_t begin, std::int64_t end) {
  Shape shape = tensor.shape;
  const std::int64_t extent = shape[axis];
  const std::int64_t kept = shape[axis] -= end - begin;
  Tensor result(tensor.dtype, shape);
  if (result.size() == 0) return result;
  const std::int64_t inner = product(std::span(shape).subspan(axis + 1));
  const auto copy = [&](std::int64_t to, std::int64_t from, std::int64_t count) {
    std::copy(tensor.element(from * inner), tensor.element((from + count) * inner),
              result.element(to * inner));
  };
  for (std::int64_t outer = 0; outer < product(std::span(shape).first(axis)); ++outer) {
    copy(outer * kept, outer * extent, begin);
    copy(outer * kept + begin, outer * extent + end, extent - end);
  }
  return result;
}

Tensor with_float_dtype(const Tensor& floats, DType dtype) {
  if (floats.dtype == dtype) return floats;
  Tensor converted(dtype, floats.shape);
  const std::int64_t size = floats.size();
#pragma omp parallel for if (size >= kParallelFrom)
  for (std::int64_t i = 0; i < size; ++i)
    converted.set_bits(i, nearest_bits(dtype, to_double(floats.dtype, floats.bits(i))));
  return converted;
}

Tensor with_index_dtype(const Tensor& indices, DType dtype) {
  if (indices.dtype == dtype) return indices;
  Tensor result(dtype, indices.shape);
  const std::int64_t size = indices.size();
#pragma omp parallel for if (size >= kParallelFrom)
  for (std::int64_t i = 0; i < size; ++i) result.set_bits(i, static_cast<std::uint64_t>(indices.integer(i)));
  return result;
}

void copy_bytes(std::byte* target, const std::byte* source, std::size_t bytes) {
  if (bytes <= 2 * kHugePage) {
    std::copy_n(source, bytes, target);
    return;
  }
#pragma omp parallel for
  for (std::size_t first = 0; first < bytes; first += kHugePage) {
    std::memcpy(target + first, source + first, std::min(kHugePage, bytes - first));
  }
}

}  // namespace lockstep::harness
