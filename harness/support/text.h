// Users' text on its way into messages and commands.
#pragma once

#include <string>
#include <string_view>

namespace lockstep::harness {

std::string lower_case(std::string_view text);

/// `text` as one word of a POSIX shell command.
std::string shell_word(std::string_view text);

/// `text` with U+FFFD in place of any bytes that are not UTF-8.
std::string as_utf8(std::string_view text);

/// `text` as UTF-8 with control characters escaped, and cut short past `limit` bytes.
std::string printable(std::string_view text, std::size_t limit = 200);

}  // namespace lockstep::harness
