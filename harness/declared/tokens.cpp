#include "harness/declared/tokens.h"

#include <algorithm>
#include <cctype>
#include <charconv>

#include "harness/support/errors.h"
#include "harness/support/text.h"

namespace lockstep::harness {
namespace {

/// It bounds the depth of an expression too.
constexpr std::size_t kMaxWords = 2000;

bool is_of_a_name(unsigned char c) {
  return std::isalnum(c) != 0 || c == '_';
}

std::size_t word_length(std::string_view rest) {
  if (std::isdigit(static_cast<unsigned char>(rest[0])) != 0) {
    double number = 0;
    return std::from_chars(rest.data(), rest.data() + rest.size(), number).ptr - rest.data();
  }
  if (is_of_a_name(rest[0])) return std::ranges::find_if_not(rest, is_of_a_name) - rest.begin();
  for (const std::string_view symbol : {"...", "->", "//", "<=", ">=", "==", "!=", "&&", "||"}) {
    if (rest.starts_with(symbol)) return symbol.size();
  }
  // A character of several bytes stays whole, for the message.
  return std::find_if(rest.begin() + 1, rest.end(), [](char c) { return (c & 0xc0) != 0x80; }) - rest.begin();
}

}  // namespace

bool is_name(std::string_view word) {
  return !word.empty() && std::isdigit(static_cast<unsigned char>(word[0])) == 0 &&
         std::ranges::all_of(word, is_of_a_name);
}

Tokens::Tokens(std::string_view text) {
  constexpr std::string_view kSpace = " \t\r\n";
  for (std::size_t at = text.find_first_not_of(kSpace); at != std::string_view::npos;
       at = text.find_first_not_of(kSpace, at + words_.back().size())) {
    if (words_.size() == kMaxWords) throw BadInput("it has more than {} words", kMaxWords);
    words_.push_back(text.substr(at, word_length(text.substr(at))));
  }
}

std::string_view Tokens::peek(std::size_t ahead) const {
  return next_ + ahead < words_.size() ? words_[next_ + ahead] : std::string_view();
}

bool Tokens::take(std::string_view word) {
  if (peek() != word) return false;
  ++next_;
  return true;
}

std::string Tokens::take_any() {
  return std::string(words_.at(next_++));
}

std::string Tokens::take_name(std::string_view what) {
  if (!is_name(peek())) fail(what);
  return take_any();
}

void Tokens::expect(std::string_view word) {
  if (!take(word)) fail(fmt::format("\"{}\"", word));
}

void Tokens::fail(std::string_view expected) const {
  const std::string found = at_end() ? "the end" : fmt::format("\"{}\"", printable(peek(), 40));
  if (next_ == 0) throw BadInput("expected {} at the start, not {}", expected, found);
  const std::string before = text_from(next_ - std::min<std::size_t>(next_, 8));
  throw BadInput("expected {} after \"{}\", not {}", expected, printable(before), found);
}

std::string Tokens::text_from(std::size_t position) const {
  return {words_[position].begin(), words_[next_ - 1].end()};
}

}  // namespace lockstep::harness
