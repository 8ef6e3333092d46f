// Case files: JSON Lines, one case a line. docs/formats.md defines them.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "harness/model/case.h"

namespace lockstep::harness {

inline constexpr std::int64_t kCaseFormatVersion = 1;

/// `folder` is where a relative .npy path starts. Throws BadInput.
Case parse_case(std::string_view line, const std::filesystem::path& folder = {});

/// One line, without its ending, from which parse_case gets back every bit.
std::string format_case(const Case& test_case);

struct FiledCase {
  Case test_case;
  std::filesystem::path file;
  std::int64_t line = 0;
};

/// Throws BadInput that names the file, the line and the cause.
std::vector<FiledCase> read_case_file(const std::filesystem::path& path);

}  // namespace lockstep::harness
