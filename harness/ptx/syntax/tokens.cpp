#include "harness/ptx/syntax/tokens.h"

#include <algorithm>
#include <charconv>

#include "harness/ptx/errors.h"

namespace lockstep::ptx {
namespace {

bool is_digit(char c) {
  return c >= '0' && c <= '9';
}

bool is_in_word(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || is_digit(c) || c == '_' || c == '$';
}

std::size_t token_length(std::string_view text) {
  const char first = text[0];
  std::size_t end = 1;
  if (first == '"') {
    while (end < text.size() && text[end] != '"') end += text[end] == '\\' ? 2 : 1;
    return std::min(end + 1, text.size());
  }
  if (!is_in_word(first) && first != '.' && first != '%') return 1;
  for (; end < text.size(); ++end) {
    const char c = text[end];
    if (is_in_word(c) || (c == '.' && first != '.')) continue;
    const bool is_exponent_sign = (c == '-' || c == '+') && is_digit(first) && (text[end - 1] | ' ') == 'e' &&
                                  text.substr(0, end).find('.') != std::string_view::npos;
    if (is_exponent_sign) continue;
    if (!text.substr(end).starts_with("::")) break;
    ++end;
  }
  return end;
}

}  // namespace

void Tokens::skip_blanks() {
  while (!rest_.empty()) {
    std::size_t length = 1;
    if (rest_.starts_with("//")) {
      length = std::min(rest_.find('\n'), rest_.size());
    } else if (rest_.starts_with("/*")) {
      length = std::min(rest_.find("*/", 2), rest_.size() - 2) + 2;
      line_ += static_cast<std::uint32_t>(std::ranges::count(rest_.substr(0, length), '\n'));
    } else if (rest_[0] == '\n') {
      ++line_;
    } else if (rest_[0] != ' ' && rest_[0] != '\t' && rest_[0] != '\r') {
      return;
    }
    rest_.remove_prefix(length);
  }
}

void Tokens::advance() {
  skip_blanks();
  token_ = rest_.substr(0, rest_.empty() ? 0 : token_length(rest_));
  rest_.remove_prefix(token_.size());
}

bool Tokens::at_number() const {
  return !token_.empty() && is_digit(token_[0]);
}

std::string_view Tokens::next() {
  if (token_.empty()) fail("more");
  const std::string_view token = token_;
  advance();
  return token;
}

bool Tokens::accept(std::string_view token) {
  if (token_ != token) return false;
  advance();
  return true;
}

void Tokens::expect(std::string_view token) {
  if (!accept(token)) fail(fmt::format("\"{}\"", token));
}

std::string_view Tokens::word() {
  if (token_.empty() || at_number() || (!is_in_word(token_[0]) && token_[0] != '%')) fail("a name");
  return next();
}

std::uint64_t Tokens::integer() {
  std::string_view digits = token_;
  if (digits.ends_with('U')) digits.remove_suffix(1);
  int base = digits.starts_with('0') ? 8 : 10;
  if (base == 8 && digits.size() > 2 && ((digits[1] | ' ') == 'x' || (digits[1] | ' ') == 'b')) {
    base = (digits[1] | ' ') == 'x' ? 16 : 2;
    digits.remove_prefix(2);
  }
  std::uint64_t value = 0;
  const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), value, base);
  if (error != std::errc{} || end != digits.data() + digits.size()) fail("a whole number");
  advance();
  return value;
}

std::uint32_t Tokens::count(std::uint32_t limit) {
  const std::uint32_t at = line_;
  const std::uint64_t value = integer();
  if (value > limit) throw Malformed("PTX line {}: {} is more than {}", at, value, limit);
  return static_cast<std::uint32_t>(value);
}

void Tokens::skip_past(std::string_view token) {
  while (!accept(token)) {
    if (token_.empty()) expect(token);
    advance();
  }
}

void Tokens::fail(std::string_view expected) const {
  std::string found(token_.substr(0, 40));
  std::ranges::replace_if(found, [](char c) { return c < ' ' || c > '~'; }, '?');
  throw Malformed("PTX line {}: expected {}, and found {}", line_, expected,
                  found.empty() ? "the end" : '"' + found + '"');
}

}  // namespace lockstep::ptx
