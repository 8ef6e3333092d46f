// The names of algorithms and features, as the command line and its files spell them.
#pragma once

#include <cstddef>
#include <optional>
#include <string_view>

namespace lockstep {

/// Each operation's header specialises this with `kAll`, the names in the order of the enumerators.
template <class Enum>
struct Names;

template <class Enum>
concept Named = requires { Names<Enum>::kAll; };

template <Named Enum>
constexpr std::string_view name_of(Enum value) {
  const auto index = static_cast<std::size_t>(value);
  return index < Names<Enum>::kAll.size() ? Names<Enum>::kAll[index] : "invalid";
}

template <Named Enum>
constexpr std::optional<Enum> from_name(std::string_view name) {
  for (std::size_t i = 0; i < Names<Enum>::kAll.size(); ++i) {
    if (Names<Enum>::kAll[i] == name) return static_cast<Enum>(i);
  }
  return std::nullopt;
}

}  // namespace lockstep
