#include "harness/ptx/syntax/source_map.h"

#include <algorithm>

#include "harness/ptx/errors.h"

namespace lockstep::ptx {
namespace {

constexpr std::string_view kLibraryFolders[] = {"/targets/x86_64-linux/",
                                                "/targets/sbsa-linux/",
                                                "/usr/include/",
                                                "/include/c++/",
                                                "/include/cccl/",
                                                "/cub/",
                                                "/thrust/",
                                                "/cuda/std/",
                                                "/cuda/include/",
                                                "/nvidia/cu",
                                                "/triton/language/",
                                                "/kernels/simt/"};

/// Of the names in the section of debugging strings, each a label and a list of bytes.
std::set<std::string_view> labels_of_contended(std::string_view text) {
  std::set<std::string_view> labels;
  std::string_view label;
  std::string name;
  for (Tokens tokens(text.substr(std::min(text.rfind(".debug_str\n"), text.size())));
       !tokens.peek().empty() && tokens.peek() != "}";) {
    if (tokens.peek().starts_with('$')) label = tokens.peek();
    if (!tokens.at_number()) {
      tokens.next();
    } else if (const auto c = static_cast<char>(tokens.integer())) {
      name += c;
    } else if (std::exchange(name, "").find("contended") != std::string::npos) {
      labels.insert(label);
    }
  }
  return labels;
}

}  // namespace

std::string SourceLine::name() const {
  if (file.empty()) return fmt::format("PTX line {}", line);
  return fmt::format("{}:{}", file.substr(file.rfind('/') + 1), line);
}

SourceMap::SourceMap(std::string_view text, std::vector<SourceLine>& lines)
    : lines_(&lines), contended_(labels_of_contended(text)) {
  for (std::size_t at = 0; (at = text.find(".file", at)) != std::string_view::npos; ++at) {
    Tokens tokens(text.substr(at, text.find('\n', at) - at));
    if (!tokens.accept(".file") || !tokens.at_number()) continue;
    const std::uint32_t index = tokens.count();
    const std::string_view quoted = tokens.peek();
    if (quoted.size() < 3 || !quoted.starts_with('"')) continue;
    SourceLine& file = files_[index];
    file.file = quoted.substr(1, quoted.size() - 2);
    file.is_library = std::ranges::any_of(kLibraryFolders, [&](std::string_view folder) {
      return file.file.find(folder) != std::string::npos;
    });
  }
}

SourceMap::Position SourceMap::read_position(Tokens& tokens) {
  return {tokens.count(), tokens.count(), tokens.count()};
}

bool SourceMap::is_library(Position position) const {
  const auto file = files_.find(position.file);
  return file == files_.end() || file->second.is_library;
}

void SourceMap::read_location(Tokens& tokens) {
  const Position own = read_position(tokens);
  Position shown = own;
  is_contended_ = false;
  if (tokens.accept(",")) {
    is_contended_ = tokens.accept("function_name") && contended_.contains(tokens.peek());
    tokens.skip_past("inlined_at");
    Position caller = read_position(tokens);
    if (const auto outer = shown_as_.find(caller); outer != shown_as_.end()) caller = outer->second;
    if (is_library(own) && !is_library(caller)) shown = caller;
  }
  shown_as_[own] = shown;
  // Line 0 marks code that the compiler made up or merged.
  if (shown.line != 0) current_ = {shown.file, shown.line};
}

void SourceMap::start_function() {
  current_ = {};
  is_contended_ = false;
  shown_as_.clear();
}

Site SourceMap::site(std::uint32_t ptx_line) {
  const Position position =
      files_.contains(current_.file) && current_.line != 0 ? current_ : Position{0, ptx_line, 1};
  if (const auto known = sites_.find(position); known != sites_.end()) return known->second;
  if (lines_->size() >= kNoSite)
    throw Unimplemented("a PTX file with code on more than {} source lines", lines_->size());
  SourceLine& line = lines_->emplace_back(position.column == 0 ? files_[position.file] : SourceLine{});
  line.line = position.line;
  return sites_[position] = static_cast<Site>(lines_->size() - 1);
}

}  // namespace lockstep::ptx
