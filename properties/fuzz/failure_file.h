// A failure as a case file.
#pragma once

#include <filesystem>
#include <string>

#include "properties/fuzz/diagnosis.h"

namespace lockstep::properties {

/// Writes the file at once. The cases that lead up to the failure come first, under the name "earlier call".
class FailureFile {
 public:
  FailureFile(std::filesystem::path path, const Diagnosis& diagnosis);

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  [[nodiscard]] const std::string& text() const { return text_; }
  /// That of the case with the inputs of the call that failed.
  [[nodiscard]] std::size_t line() const { return line_; }
  /// Why it could not be written, or empty if it was.
  [[nodiscard]] const std::string& error() const { return error_; }

 private:
  void add(harness::Case test_case, bool is_earlier);

  std::filesystem::path path_;
  std::string text_;
  std::size_t line_;
  std::string error_;
};

}  // namespace lockstep::properties
