// From the .loc and .file directives to the lines that findings name.
#pragma once

#include <compare>
#include <map>
#include <set>

#include "harness/ptx/syntax/syntax.h"
#include "harness/ptx/syntax/tokens.h"

namespace lockstep::ptx {

/// Code that was inlined from a library counts as the line of the user's that calls it.
class SourceMap {
 public:
  /// Reads the .file directives, which come last.
  SourceMap(std::string_view text, std::vector<SourceLine>& lines);

  /// Reads what follows ".loc".
  void read_location(Tokens& tokens);
  void start_function();
  /// Whether the present code is inlined from a function with "contended" in its name, whose races are meant.
  [[nodiscard]] bool is_contended() const { return is_contended_; }
  /// Of a statement on this line of the PTX.
  Site site(std::uint32_t ptx_line);

 private:
  struct Position {
    std::uint32_t file = 0;
    std::uint32_t line = 0;
    std::uint32_t column = 0;
    auto operator<=>(const Position&) const = default;
  };

  static Position read_position(Tokens& tokens);
  [[nodiscard]] bool is_library(Position position) const;

  std::vector<SourceLine>* lines_;
  std::map<std::uint32_t, SourceLine> files_;
  std::map<Position, Position> shown_as_;
  std::map<Position, Site> sites_;
  Position current_;
  std::set<std::string_view> contended_;  ///< The labels of such names.
  bool is_contended_ = false;
};

}  // namespace lockstep::ptx
