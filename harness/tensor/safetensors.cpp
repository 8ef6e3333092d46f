#include "harness/tensor/safetensors.h"

#include <fmt/ranges.h>

#include <map>
#include <nlohmann/json.hpp>

#include "harness/support/errors.h"
#include "harness/support/files.h"
#include "harness/support/text.h"

namespace lockstep::harness {
namespace {

/// The format's own limit.
constexpr std::uint64_t kMaxIndexBytes = 100'000'000;

struct Entry {
  std::string dtype;
  Shape shape;
  std::uint64_t begin;  ///< In the file.
  std::uint64_t end;
};

std::map<std::string, Entry> read_entries(std::istream& stream) {
  std::uint64_t length = 0;
  stream.read(reinterpret_cast<char*>(&length), sizeof(length));
  if (!stream || length > kMaxIndexBytes) throw BadInput("this is not a safetensors file");
  std::string text(length, '\0');
  if (!stream.read(text.data(), static_cast<std::streamsize>(length)))
    throw BadInput("the header is cut short");

  std::map<std::string, Entry> entries;
  try {
    const nlohmann::json header = nlohmann::json::parse(text);
    for (const auto& [name, entry] : header.items()) {
      if (name == "__metadata__") continue;
      const auto place = [&, &offsets = entry.at("data_offsets")](std::size_t end) {
        return sizeof(length) + length + offsets.at(end).get<std::uint64_t>();
      };
      entries[name] = {entry.at("dtype").get<std::string>(), entry.at("shape").get<Shape>(), place(0),
                       place(1)};
    }
  } catch (const nlohmann::json::exception& error) {
    throw BadInput("the header is broken: {}", printable(error.what()));
  }
  return entries;
}

std::vector<std::string> names_of(const std::map<std::string, Entry>& entries) {
  std::vector<std::string> names;
  for (const auto& [name, entry] : entries) names.push_back(name);
  return names;
}

DType dtype_of(const std::string& code) {
  static const std::map<std::string_view, std::string_view> names{
      {"BOOL", "bool"},          {"U8", "uint8"},      {"U16", "uint16"},
      {"U32", "uint32"},         {"U64", "uint64"},    {"I8", "int8"},
      {"I16", "int16"},          {"I32", "int32"},     {"I64", "int64"},
      {"F16", "float16"},        {"F32", "float32"},   {"F64", "float64"},
      {"BF16", "bfloat16"},      {"C64", "complex64"}, {"F8_E4M3", "float8_e4m3fn"},
      {"F8_E5M2", "float8_e5m2"}};
  if (!names.contains(code)) throw BadInput("the dtype \"{}\" is not one of lockstep's", printable(code, 20));
  return parse_dtype(names.at(code));
}

/// Leaves the stream at the tensor's first byte.
TensorType seek_tensor(std::istream& stream, const std::string& name) {
  const std::map<std::string, Entry> entries = read_entries(stream);
  const auto found = name.empty() && entries.size() == 1 ? entries.begin() : entries.find(name);
  if (found == entries.end()) {
    throw BadInput("{}; its tensors are {}",
                   name.empty() ? "name a tensor after a colon" : "it has no tensor " + printable(name),
                   printable(fmt::format("{}", fmt::join(names_of(entries), ", "))));
  }
  const Entry& entry = found->second;
  const TensorType type{dtype_of(entry.dtype), entry.shape};
  check_fits_memory(type);
  const auto size = static_cast<std::uint64_t>(stream.seekg(0, std::ios::end).tellg());
  if (entry.begin > entry.end || entry.end > size || entry.end - entry.begin != type.bytes())
    throw BadInput("the file does not hold the {} bytes of {}", type.bytes(), printable(found->first));
  stream.seekg(static_cast<std::streamoff>(entry.begin));
  return type;
}

}  // namespace

std::vector<std::string> safetensors_names(const std::filesystem::path& path) {
  std::ifstream stream = open_for_reading(path);
  return within(path.string(), [&] { return names_of(read_entries(stream)); });
}

TensorType read_safetensor_type(const std::filesystem::path& path, const std::string& name) {
  std::ifstream stream = open_for_reading(path);
  return within(path.string(), [&] { return seek_tensor(stream, name); });
}

Tensor read_safetensor(const std::filesystem::path& path, const std::string& name) {
  std::ifstream stream = open_for_reading(path);
  return within(path.string(), [&] {
    const Tensor tensor(seek_tensor(stream, name));
    if (!stream.read(tensor.data<char>(), static_cast<std::streamsize>(tensor.bytes())))
      throw BadInput("the data cannot be read");
    return tensor;
  });
}

}  // namespace lockstep::harness
