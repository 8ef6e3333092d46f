#include "cli/inspection.h"

#include <fmt/ranges.h>

#include <filesystem>

#include "harness/support/json.h"
#include "harness/support/text.h"

namespace lockstep::cli {
namespace {

using namespace harness;

/// Such as "3, 7-9".
std::string format_ranges(const std::vector<unsigned>& lines) {
  std::vector<std::string> ranges;
  for (std::size_t first = 0, end = 1; first < lines.size(); first = end++) {
    while (end < lines.size() && lines[end] == lines[end - 1] + 1) ++end;
    ranges.push_back(end == first + 1 ? std::to_string(lines[first])
                                      : fmt::format("{}-{}", lines[first], lines[end - 1]));
  }
  return fmt::format("{}", fmt::join(ranges, ", "));
}

}  // namespace

void print_inspection(Worker& worker) {
  worker.request({{"inspect", true}}, [](const Json& result) {
    const auto instructions = result["instructions"].get<double>();
    if (instructions == 0) {
      fmt::print("warning: no kernel was launched, so the interpreter checked nothing\n");
      return;
    }
    fmt::print("interpreted {:.3g} thread-instructions, {:.0f} million a second a core\n", instructions,
               instructions / result["seconds"].get<double>() / 1e6);
    bool is_whole = true;
    for (const auto& [file, lines] : result["unreached"].items()) {
      if (lines.empty()) continue;
      is_whole = false;
      fmt::print("unreached: {}:{}\n", printable(std::filesystem::proximate(file).string(), SIZE_MAX),
                 format_ranges(lines.get<std::vector<unsigned>>()));
    }
    if (is_whole) fmt::print("every line of device code was reached\n");
  });
}

}  // namespace lockstep::cli
