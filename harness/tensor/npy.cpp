#include "harness/tensor/npy.h"

#include <algorithm>
#include <charconv>
#include <cstring>
#include <map>

#include "harness/support/errors.h"
#include "harness/support/files.h"
#include "harness/support/text.h"

namespace lockstep::harness {
namespace {

constexpr std::size_t kMaxHeaderBytes = 65536;

struct Header {
  TensorType type;
  bool big_endian = false;
  bool fortran_order = false;
};

std::string read_bytes(std::istream& stream, std::size_t count) {
  std::string bytes(count, '\0');
  if (!stream.read(bytes.data(), static_cast<std::streamsize>(count)))
    throw BadInput("the .npy header is cut short");
  return bytes;
}

/// What follows `'key':` in the header's Python dictionary.
std::string_view value_of(std::string_view dictionary, std::string_view key) {
  const std::size_t colon = dictionary.find(':', dictionary.find(key));
  const std::size_t start = dictionary.find_first_not_of(": ", colon);
  if (start == std::string_view::npos) throw BadInput("the .npy header has no {}", key);
  return dictionary.substr(start);
}

Shape parse_shape(std::string_view text) {
  const std::size_t close = text.find(')');
  if (!text.starts_with('(') || close == std::string_view::npos)
    throw BadInput("the .npy header's shape is broken");
  Shape shape;
  // Python 2 wrote an L after each size.
  for (std::size_t at = 1; (at = text.find_first_not_of(", L", at)) < close;) {
    const auto [end, error] = std::from_chars(&text[at], &text[close], shape.emplace_back());
    if (error != std::errc{}) throw BadInput("the .npy header's shape is broken");
    at = static_cast<std::size_t>(end - text.data());
  }
  return shape;
}

DType parse_descr(std::string_view code, std::optional<DType> stated) {
  static const std::map<std::string_view, DType> dtypes{
      {"i1", DType::Int8},     {"i2", DType::Int16},     {"i4", DType::Int32},      {"i8", DType::Int64},
      {"u1", DType::UInt8},    {"u2", DType::UInt16},    {"u4", DType::UInt32},     {"u8", DType::UInt64},
      {"f2", DType::Float16},  {"f4", DType::Float32},   {"f8", DType::Float64},    {"b1", DType::Bool},
      {"V2", DType::BFloat16}, {"c8", DType::Complex64}, {"c16", DType::Complex128}};
  if (stated && !is_valid(*stated) && (code == "u1" || code == "i1" || code == "V1"))
    return *stated;  // A float8.
  const auto known = dtypes.find(code);
  if (known == dtypes.end())
    throw BadInput("the NumPy dtype \"{}\" is not one of lockstep's", printable(code, 20));
  if (stated == DType::BFloat16 && (code == "u2" || code == "i2")) return DType::BFloat16;
  if (code == "V2" && stated != DType::BFloat16) {
    throw BadInput(R"(the file holds raw 2-byte values; add "dtype":"bfloat16" if that is what they are)");
  }
  if (stated && *stated != known->second) {
    throw BadInput("the file holds {}, not {}", name_of(known->second), name_of(*stated));
  }
  return known->second;
}

Header read_header(std::istream& stream, std::optional<DType> stated) {
  const std::string magic = read_bytes(stream, 8);
  if (magic.starts_with("PK"))
    throw BadInput("this is a zip archive, such as .npz; save one array with numpy.save");
  if (!magic.starts_with("\x93NUMPY")) throw BadInput("this is not a .npy file");
  if (magic[6] < 1 || magic[6] > 3) throw BadInput("unknown .npy format version {}", int{magic[6]});
  std::uint32_t length = 0;
  const std::string length_bytes = read_bytes(stream, magic[6] == 1 ? 2 : 4);
  std::memcpy(&length, length_bytes.data(), length_bytes.size());
  if (length > kMaxHeaderBytes) throw BadInput("the .npy header is longer than {} bytes", kMaxHeaderBytes);

  const std::string dictionary = read_bytes(stream, length);
  const std::string_view descr = value_of(dictionary, "descr");
  if (descr.starts_with('[')) throw BadInput("the file holds a structured array");
  const std::string_view quoted = descr.substr(1, descr.find(descr[0], 1) - 1);
  const std::string_view code = quoted.substr(std::min(quoted.find_first_not_of("<>|="), quoted.size()));
  const Header header{{parse_descr(code, stated), parse_shape(value_of(dictionary, "shape"))},
                      quoted.starts_with('>'),
                      value_of(dictionary, "fortran_order").starts_with("True")};
  check_fits_memory(header.type);

  const auto start = stream.tellg();
  const auto available = static_cast<std::size_t>(stream.seekg(0, std::ios::end).tellg() - start);
  stream.seekg(start);
  if (available != header.type.bytes()) {
    throw BadInput("{} takes {} bytes, but the file holds {}", to_string(header.type), header.type.bytes(),
                   available);
  }
  return header;
}

Tensor from_fortran_order(const Tensor& source) {
  Tensor result(source.type());
  const std::int64_t size = source.size();
#pragma omp parallel for if (size >= kParallelFrom)
  for (std::int64_t from = 0; from < size; ++from) {
    std::int64_t to = 0;
    for (std::int64_t rest = from; const std::int64_t extent : source.shape) {
      to = to * extent + rest % extent;
      rest /= extent;
    }
    std::copy(source.element(from), source.element(from + 1), result.element(to));
  }
  return result;
}

}  // namespace

TensorType read_npy_type(const std::filesystem::path& path, std::optional<DType> stated) {
  std::ifstream stream = open_for_reading(path);
  return within(path.string(), [&] { return read_header(stream, stated).type; });
}

Tensor read_npy(const std::filesystem::path& path, std::optional<DType> stated) {
  std::ifstream stream = open_for_reading(path);
  return within(path.string(), [&] {
    const Header header = read_header(stream, stated);
    const Tensor tensor(header.type);
    if (!stream.read(tensor.data<char>(), static_cast<std::streamsize>(tensor.bytes()))) {
      throw BadInput("the data cannot be read");
    }
    if (header.big_endian) {
      const Tensor real = tensor.as_real();
      for (std::int64_t i = 0, size = real.size(); i < size; ++i)
        std::reverse(real.element(i), real.element(i + 1));
    }
    return header.fortran_order ? from_fortran_order(tensor) : tensor;
  });
}

}  // namespace lockstep::harness
