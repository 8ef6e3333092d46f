// Maps the bits of any ordered dtype to an unsigned key that compares as the contract says. The mapping is
// a few run-time constants, so kernels are instantiated by width and not by dtype or direction.
#pragma once

#include <lockstep/dtype.h>

#include <cstdint>
#include <type_traits>

#include "kernels/common/integer.h"

namespace lockstep::inline LOCKSTEP_TARGET {

/// Narrow elements sit at the top of a 32-bit key, whose low bits are then zero.
template <class Bits>
using KeyOf = std::conditional_t<sizeof(Bits) == 8, std::uint64_t, std::uint32_t>;

template <class Bits>
inline constexpr unsigned kKeyShift = 8 * (sizeof(KeyOf<Bits>) - sizeof(Bits));

constexpr std::uint64_t infinity_bits(DType dtype) {
  switch (dtype) {
    case DType::Float16:
      return 0x7c00;
    case DType::BFloat16:
      return 0x7f80;
    case DType::Float32:
      return 0x7f800000;
    default:
      return 0x7ff0000000000000;
  }
}

/// A float becomes its signed magnitude, which merges the zeros. The bias then puts -inf at 0, so negative
/// NaNs wrap round to join the positive ones above +inf, where the cap merges them all.
class KeyCodec {
 public:
  KeyCodec() = default;

  constexpr KeyCodec(DType dtype, bool ascending) {
    const int key_bits = size_of(dtype) == 8 ? 64 : 32;
    const int shift = key_bits - 8 * size_of(dtype);
    const std::uint64_t sign = std::uint64_t{1} << (key_bits - 1);
    if (is_float(dtype)) {
      fold_above_ = sign - 1;
      bias_ = infinity_bits(dtype) << shift;
      cap_ = 2 * bias_ + (std::uint64_t{1} << shift);
    } else if (is_signed_integer(dtype)) {
      bias_ = sign;
    }
    if (!ascending) {
      invert_ = kAllOnes<std::uint64_t> << shift;
      direction_ = minus_one_;
    }
  }

  /// `codec` in this codec's direction. If that is a constant of the same dtype, it takes no registers.
  [[nodiscard]] SIMT_HOST_DEVICE KeyCodec same_way(KeyCodec codec) const {
    codec.invert_ = invert_;
    codec.direction_ = direction_;
    return codec;
  }

  template <class Bits, class Key = KeyOf<Bits>>
  [[nodiscard]] SIMT_HOST_DEVICE Key encode(Bits bits) const {
    return directed(encode_ascending(bits));
  }

  template <class Bits, class Key = KeyOf<Bits>>
  [[nodiscard]] SIMT_HOST_DEVICE Key encode_ascending(Bits bits) const {
    return min_of<Key>(uncapped(bits), static_cast<Key>(cap_));
  }

  /// An ascending key, but for NaNs, which differ. A search can compare it with `highest_like` its query.
  template <class Bits, class Key = KeyOf<Bits>>
  [[nodiscard]] SIMT_HOST_DEVICE Key uncapped(Bits bits) const {
    return fold(static_cast<Key>(Key{bits} << kKeyShift<Bits>)) +
           (Key{top_word<Key>(bias_)} << kTopShift<Key>);
  }

  /// The highest uncapped key of the elements that have this ascending one.
  template <class Key>
  [[nodiscard]] SIMT_HOST_DEVICE Key highest_like(Key key) const {
    return key == static_cast<Key>(cap_) ? kAllOnes<Key> : key;
  }

  [[nodiscard]] SIMT_HOST_DEVICE bool is_ascending() const { return invert_ == 0; }

  /// Whether several bit patterns share this key, as the zeros and the NaNs do.
  template <class Key>
  [[nodiscard]] SIMT_HOST_DEVICE bool is_shared(Key key) const {
    const Key plain = directed(key);
    return has_nan() & ((plain == static_cast<Key>(bias_)) | (plain == static_cast<Key>(cap_)));
  }

  /// The inverse of encode, for a key that is not shared.
  template <class Bits, class Key = KeyOf<Bits>>
  [[nodiscard]] SIMT_HOST_DEVICE Bits decode(Key key) const {
    const Key folded = directed(key) - static_cast<Key>(bias_);
    return static_cast<Bits>(fold(folded) >> kKeyShift<Bits>);
  }

 private:
  /// The sign and the bias lie in a key's top 32 bits, and the compiler should know.
  template <class Key>
  static constexpr unsigned kTopShift = 8 * sizeof(Key) - 32;
  template <class Key>
  SIMT_HOST_DEVICE static std::uint32_t top_word(std::uint64_t word) {
    return static_cast<std::uint32_t>(word >> kTopShift<Key>);
  }

  [[nodiscard]] SIMT_HOST_DEVICE bool has_nan() const { return cap_ != kAllOnes<std::uint64_t>; }

  /// Between sign-and-magnitude and two's complement, either way. Integers pass through.
  template <class Key>
  [[nodiscard]] SIMT_HOST_DEVICE Key fold(Key word) const {
    constexpr Key kSign = Key{1} << (8 * sizeof(Key) - 1);
    const std::uint32_t highest_positive = top_word<Key>(fold_above_);
    const Key turned = sizeof(Key) == 4 ? word * minus_one_ + (highest_positive + 1) : kSign - word;
    return top_word<Key>(word) > highest_positive ? turned : word;
  }

  /// Between ascending order and the codec's own, either way.
  template <class Key>
  [[nodiscard]] SIMT_HOST_DEVICE Key directed(Key key) const {
    return sizeof(Key) == 4 ? key * direction_ + static_cast<Key>(invert_) : key ^ static_cast<Key>(invert_);
  }

  std::uint64_t fold_above_ = kAllOnes<std::uint64_t>;
  std::uint64_t bias_ = 0;
  std::uint64_t cap_ = kAllOnes<std::uint64_t>;
  std::uint64_t invert_ = 0;
  // Products with these take the place of logic, for the reason that simt::add_multiple gives.
  std::uint32_t direction_ = 1;
  std::uint32_t minus_one_ = kAllOnes<std::uint32_t>;
};

}  // namespace lockstep::inline LOCKSTEP_TARGET
