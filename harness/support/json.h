// JSON from users' files: parsed without loss, and read with errors that name the cause.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <nlohmann/json.hpp>
#include <optional>
#include <string>
#include <string_view>

namespace lockstep::harness {

using Json = nlohmann::ordered_json;

inline constexpr std::size_t kMaxJsonDepth = 32;

/// Refuses repeated keys and deep nesting. A number that is no 64-bit integer keeps its text, since rounding
/// it to a double first would round it twice. Python's NaN and Infinity become "nan" and "inf".
Json parse_json(std::string_view text);

/// The text of any number from parse_json.
std::optional<std::string> number_text(const Json& value);

std::string to_line(const Json& value);
/// A short rendering for error messages.
std::string describe(const Json& value);

// Each throws BadInput that names `what` if the value is of another kind.
std::int64_t as_integer(const Json& value, std::string_view what);
std::uint64_t as_unsigned(const Json& value, std::string_view what);
double as_double(const Json& value, std::string_view what);
bool as_flag(const Json& value, std::string_view what);
const std::string& as_text(const Json& value, std::string_view what);
const Json::array_t& as_list(const Json& value, std::string_view what);
const Json::object_t& as_object(const Json& value, std::string_view what);

/// Reads the members of an object, and refuses keys other than the given ones.
class Members {
 public:
  Members(const Json& object, std::string_view what, std::initializer_list<std::string_view> keys);

  /// Null if the member is absent or null.
  [[nodiscard]] const Json* find(const char* key) const;
  [[nodiscard]] const Json& at(const char* key) const;

 private:
  const Json* object_;
  std::string_view what_;
};

}  // namespace lockstep::harness
