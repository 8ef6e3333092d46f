// PTX text as a stream of tokens.
#pragma once

#include <cstdint>
#include <string_view>

namespace lockstep::ptx {

/// A token is a directive with its dot, a word with all its modifiers, a number, a string with its quotes, or
/// one other character. Past the end it is empty. Any function may throw Malformed.
class Tokens {
 public:
  explicit Tokens(std::string_view text) : rest_(text) { advance(); }

  [[nodiscard]] std::string_view peek() const { return token_; }
  [[nodiscard]] std::uint32_t line() const { return line_; }
  [[nodiscard]] bool at_number() const;
  [[nodiscard]] bool at_directive() const { return token_.starts_with('.'); }

  /// Fails at the end of the text.
  std::string_view next();
  bool accept(std::string_view token);
  void expect(std::string_view token);
  std::string_view word();
  std::uint64_t integer();
  /// A whole number that is at most `limit`.
  std::uint32_t count(std::uint32_t limit = UINT32_MAX);
  void skip_past(std::string_view token);

  [[noreturn]] void fail(std::string_view expected) const;

 private:
  void advance();
  void skip_blanks();

  std::string_view rest_;
  std::string_view token_;
  std::uint32_t line_ = 1;
};

}  // namespace lockstep::ptx
