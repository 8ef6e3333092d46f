// Tests that type the lockstep command as a user would.
#pragma once

#include <gmock/gmock.h>

#include <fstream>

#include "harness/support/csv.h"
#include "harness/support/text.h"
#include "tests/support/files.h"

namespace lockstep::testing {

class Command : public ::testing::Test {
 protected:
  std::string expect(int status, const std::string& command) {
    const CommandResult result = folder.shell(command);
    EXPECT_EQ(result.status, status) << command << "\n" << result.output;
    return result.output;
  }

  static std::string faulty(const std::string& fault) {
    return " --impl " + harness::shell_word((build_dir() / "tests/faulty_plugin.so").string()) +
           " --algorithm " + fault;
  }

  static std::string replay_command(const std::string& output) {
    const std::size_t start = output.find("replay:") + 7;
    return output.substr(start, output.find('\n', start) - start);
  }

  std::vector<harness::CsvRow> rows(const std::string& name) {
    std::vector<harness::CsvRow> found;
    harness::read_csv(std::ifstream(folder / name), name,
                      {"workload", "op", "dtype", "params", "implementation", "algorithm", "chosen", "device",
                       "round", "samples", "median_us", "p10_us", "p90_us", "floor_us", "bytes",
                       "workspace_bytes", "status", "commit"},
                      [&](const harness::CsvRow& row) { found.push_back(row); });
    return found;
  }

  ScratchFolder folder;
};

}  // namespace lockstep::testing
