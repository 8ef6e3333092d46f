// The words of a signature or a condition.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace lockstep::harness {

/// A letter or an underscore, and then digits too.
bool is_name(std::string_view word);

/// Every function throws BadInput that says what was due where.
class Tokens {
 public:
  /// The text must outlive them.
  explicit Tokens(std::string_view text);

  [[nodiscard]] bool at_end() const { return next_ == words_.size(); }
  /// Empty past the end.
  [[nodiscard]] std::string_view peek(std::size_t ahead = 0) const;
  /// Moves past the next word if it is this one.
  bool take(std::string_view word);
  std::string take_any();
  std::string take_name(std::string_view what);
  void expect(std::string_view word);
  [[noreturn]] void fail(std::string_view expected) const;

  [[nodiscard]] std::size_t position() const { return next_; }
  /// The text from a position up to the next word.
  [[nodiscard]] std::string text_from(std::size_t position) const;

 private:
  std::vector<std::string_view> words_;
  std::size_t next_ = 0;
};

}  // namespace lockstep::harness
