#include "harness/tensor/scalar.h"

#include <gtest/gtest.h>

#include <cmath>

#include "harness/support/errors.h"
#include "harness/support/hash.h"

namespace lockstep::harness {
namespace {

TEST(Scalar, DecimalsAreRoundedOnce) {
  // Each lies a hair to one side of a tie, where going through the nearest double would round it wrongly.
  EXPECT_EQ(parse_scalar(DType::Float32, "1.00000005960464477539062500000001"), 0x3f800001);
  EXPECT_EQ(parse_scalar(DType::Float32, "1.000000059604644775390625"), 0x3f800000);
  EXPECT_EQ(parse_scalar(DType::Float16, "1.00048828125000000000000001"), 0x3c01);
  EXPECT_EQ(parse_scalar(DType::Float16, "1.00146484374999999999999999"), 0x3c01);
  EXPECT_EQ(parse_scalar(DType::BFloat16, "-1.00390625000000000000000001"), 0xbf81);
  EXPECT_EQ(parse_scalar(DType::Float16, "65519"), 0x7bff);
  EXPECT_EQ(parse_scalar(DType::Float32, "1e-60"), 0);
}

TEST(Scalar, IntegersAreExact) {
  EXPECT_EQ(parse_scalar(DType::UInt64, "18446744073709551615"), UINT64_MAX);
  EXPECT_EQ(parse_scalar(DType::Int64, "-9223372036854775807"), 0x8000000000000001);
  EXPECT_EQ(parse_scalar(DType::Int8, "-128"), 0x80);
  EXPECT_EQ(parse_scalar(DType::Int16, "1.0e3"), 1000);
}

TEST(Scalar, ValuesOutsideTheDtypeAreRefused) {
  const std::vector<std::pair<DType, std::string>> outside{
      {DType::Int8, "128"},      {DType::UInt8, "-1"},       {DType::Int32, "1.5"},
      {DType::Int32, "nan"},     {DType::Bool, "2"},         {DType::UInt64, "18446744073709551616"},
      {DType::Float16, "65520"}, {DType::Float32, "1e39"},   {DType::Float32, "three"},
      {DType::Float32, ""},      {DType::Float16, "0x10000"}};
  for (const auto& [dtype, text] : outside) EXPECT_THROW(parse_scalar(dtype, text), BadInput) << text;
}

TEST(Scalar, TextLosesNoBit) {
  for (int code = 0; code <= static_cast<int>(DType::Float64); ++code) {
    const auto dtype = static_cast<DType>(code);
    for (std::uint64_t i = 0; i < 65536; ++i) {
      const std::uint64_t bits = (size_of(dtype) <= 2 ? i : mix(1, i)) & element_mask(dtype);
      ASSERT_EQ(parse_scalar(dtype, scalar_text(dtype, bits)), bits) << name_of(dtype);
    }
  }
}

TEST(Scalar, OrdinalsFollowTheOrder) {
  for (const DType dtype : {DType::Float16, DType::BFloat16, DType::Int16}) {
    for (std::uint64_t ordinal = 1; ordinal < 65536; ++ordinal) {
      const std::uint64_t bits = bits_at_ordinal(dtype, ordinal);
      const double value = to_double(dtype, bits);
      ASSERT_EQ(ordinal_of(dtype, bits), ordinal);
      ASSERT_TRUE(std::isnan(value) || to_double(dtype, bits_at_ordinal(dtype, ordinal - 1)) <= value);
    }
  }
}

}  // namespace
}  // namespace lockstep::harness
