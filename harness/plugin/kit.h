// The headers and sources that building a plugin needs. The command carries them, so it builds wherever it
// is.
#pragma once

#include <span>
#include <string_view>

namespace lockstep::harness {

struct KitFile {
  std::string_view path;  ///< From the root of the project.
  std::string_view text;
};

std::span<const KitFile> kit_files();

}  // namespace lockstep::harness
