// The attributes of an operation, such as k.
#pragma once

#include <lockstep/dtype.h>

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <variant>
#include <vector>

namespace lockstep::harness {

using IntegerList = std::vector<std::int64_t>;
using FloatList = std::vector<float>;
using AttributeValue = std::variant<std::int64_t, bool, DType, std::string, IntegerList, FloatList, double>;

enum class AttributeKind { Integer, Flag, DType, Choice, IntegerList, FloatList, Float };

struct AttributeSpec {
  std::string name;
  AttributeKind kind = AttributeKind::Integer;
  /// Where there is none, the attribute is required unless `derived` says that the operation works it out.
  std::optional<AttributeValue> default_value = std::nullopt;
  bool derived = false;
  std::vector<std::string> choices = {};
  bool is_size = false;  ///< An axis of a declared operation.
};

class Attributes : public std::map<std::string, AttributeValue> {
 public:
  using map::map;

  template <class T>
  [[nodiscard]] const T& get(const std::string& name) const {
    return std::get<T>(at(name));
  }
  [[nodiscard]] std::int64_t integer(const std::string& name) const { return get<std::int64_t>(name); }
  [[nodiscard]] bool flag(const std::string& name) const { return get<bool>(name); }
};

}  // namespace lockstep::harness
