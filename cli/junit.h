// Results as JUnit XML, for CI.
#pragma once

#include <string>
#include <utility>
#include <vector>

namespace lockstep::cli {

class JunitReport {
 public:
  enum class Outcome { Passed, Failed, Error, Skipped };

  /// An empty path makes it do nothing.
  JunitReport(std::string path, std::string suite) : path_(std::move(path)), suite_(std::move(suite)) {}

  void add(const std::string& op, const std::string& name, Outcome outcome, const std::string& message = {});
  void write() const;
  /// Writes what there is, with the error that ended the run, if it can.
  void abandon(const std::string& cause);

 private:
  struct Entry {
    std::string op;
    std::string name;
    Outcome outcome;
    std::string message;
  };

  std::string path_;
  std::string suite_;
  std::vector<Entry> entries_;
};

}  // namespace lockstep::cli
