// Results as JUnit XML, for CI.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "harness/support/files.h"

namespace lockstep::cli {

class JunitReport {
 public:
  enum class Outcome { Passed, Failed, Skipped };

  /// An empty path makes it do nothing. Throws BadInput at once if the file cannot be written.
  JunitReport(const std::string& path, std::string suite);

  void add(const std::string& op, const std::string& name, Outcome outcome, const std::string& message = {});
  void write();

 private:
  struct Entry {
    std::string op;
    std::string name;
    Outcome outcome;
    std::string message;
  };

  std::optional<harness::PendingFile> file_;
  std::string suite_;
  std::vector<Entry> entries_;
};

}  // namespace lockstep::cli
