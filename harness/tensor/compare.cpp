#include "harness/tensor/compare.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cstring>

#include "harness/tensor/scalar.h"

namespace lockstep::harness {
namespace {

std::string element_text(const Tensor& tensor, std::int64_t index) {
  const Tensor real = tensor.as_real();
  const auto part = [&](std::int64_t at) { return scalar_text(real.dtype, real.bits(at)); };
  return is_complex(tensor.dtype) ? fmt::format("[{}, {}]", part(2 * index), part(2 * index + 1))
                                  : part(index);
}

}  // namespace

std::optional<std::string> first_difference(const Tensor& actual, const Tensor& expected) {
  if (actual.type() != expected.type()) {
    return fmt::format("got {}, expected {}", to_string(actual), to_string(expected));
  }
  if (std::memcmp(actual.data(), expected.data(), actual.bytes()) == 0) return std::nullopt;

  const std::byte* differing =
      std::mismatch(actual.data(), actual.data() + actual.bytes(), expected.data()).first;
  const std::int64_t index = (differing - actual.data()) / size_of(actual.dtype);
  Shape position = actual.shape;
  std::int64_t rest = index;
  for (std::size_t axis = position.size(); axis-- > 0;) {
    position[axis] = rest % actual.shape[axis];
    rest /= actual.shape[axis];
  }
  return fmt::format("at [{}] got {}, expected {}", fmt::join(position, ","), element_text(actual, index),
                     element_text(expected, index));
}

}  // namespace lockstep::harness
