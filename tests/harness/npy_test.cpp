#include "harness/tensor/npy.h"

#include <gmock/gmock.h>

#include "harness/support/errors.h"
#include "tests/support/files.h"

namespace lockstep::harness {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using testing::npy_bytes;

Tensor read(const std::string& bytes, std::optional<DType> stated = std::nullopt) {
  testing::ScratchFolder folder;
  return read_npy(folder.write("a.npy", bytes), stated);
}

TEST(Npy, ReadsEitherByteOrder) {
  EXPECT_THAT(read(npy_bytes("'<i2'", "(2,)", "\x01\x02\x03\x04")).integers(), ElementsAre(0x0201, 0x0403));
  EXPECT_THAT(read(npy_bytes("'>i2'", "(2,)", "\x01\x02\x03\x04")).integers(), ElementsAre(0x0102, 0x0304));
}

TEST(Npy, ReadsFortranOrder) {
  const Tensor tensor = read(npy_bytes("'|i1'", "(2, 3)", "\1\4\2\5\3\6", true));
  EXPECT_THAT(tensor.shape, ElementsAre(2, 3));
  EXPECT_THAT(tensor.integers(), ElementsAre(1, 2, 3, 4, 5, 6));
}

TEST(Npy, ReadsScalarsEmptyArraysAndBFloat16) {
  EXPECT_EQ(to_string(read(npy_bytes("'|b1'", "()", "\1"))), "bool[]");
  EXPECT_EQ(to_string(read(npy_bytes("'<f8'", "(0, 4)", ""))), "float64[0,4]");
  EXPECT_EQ(to_string(read(npy_bytes("'<V2'", "(1,)", "ab"), DType::BFloat16)), "bfloat16[1]");
}

TEST(Npy, BadFilesNameTheirCause) {
  const std::vector<std::pair<std::string, std::string>> files{
      {"", "cut short"},
      {"PK\3\4 an archive", ".npz"},
      {"1.0,2.0,3.0", "not a .npy file"},
      {npy_bytes("'<f4'", "(3,)", "12345678"), "takes 12 bytes, but the file holds 8"},
      {npy_bytes("'|O'", "(1,)", "x"), "dtype \"O\""},
      {npy_bytes("[('a', '<f4')]", "(1,)", "1234"), "structured"},
      {npy_bytes("'<V2'", "(1,)", "ab"), "bfloat16"},
      {npy_bytes("'<f4'", "(x,)", ""), "shape is broken"},
      {npy_bytes("'<f4'", "(99999999999999,)", ""), "memory cannot hold"}};
  for (const auto& file : files) {
    EXPECT_THAT([&] { read(file.first); }, ::testing::ThrowsMessage<BadInput>(HasSubstr(file.second)));
  }
}

}  // namespace
}  // namespace lockstep::harness
