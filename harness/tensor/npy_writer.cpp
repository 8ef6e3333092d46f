#include "harness/tensor/npy_writer.h"

#include <fmt/format.h>

#include "harness/support/files.h"

namespace lockstep::harness {
namespace {

char kind_of(DType dtype) {
  if (dtype == DType::Bool) return 'b';
  if (is_complex(dtype)) return 'c';
  if (dtype == DType::Float16 || dtype == DType::Float32 || dtype == DType::Float64) return 'f';
  return is_signed_integer(dtype) ? 'i' : 'u';
}

}  // namespace

void write_npy(const std::filesystem::path& path, const Tensor& tensor) {
  constexpr std::string_view kMagicAndVersion("\x93NUMPY\x01\x00", 8);
  constexpr std::size_t kAlignment = 64;

  std::string shape;
  for (const std::int64_t extent : tensor.shape) shape += fmt::format("{},", extent);
  std::string header = fmt::format("{{'descr': '<{}{}', 'fortran_order': False, 'shape': ({})}}",
                                   kind_of(tensor.dtype), size_of(tensor.dtype), shape);
  header.append(kAlignment - 1 - (kMagicAndVersion.size() + 2 + header.size()) % kAlignment, ' ') += '\n';

  PendingFile file(path);
  file.append(fmt::format("{}{}{}{}", kMagicAndVersion, static_cast<char>(header.size() & 0xff),
                          static_cast<char>(header.size() >> 8), header));
  file.append({tensor.data<char>(), tensor.bytes()});
  file.commit();
}

}  // namespace lockstep::harness
