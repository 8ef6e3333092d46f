// Tests that type the lockstep command as a user would.
#pragma once

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <algorithm>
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

  static std::string faulty_plugin() {
    return harness::shell_word((build_dir() / "tests/faulty_plugin.so").string());
  }

  static std::string faulty(const std::string& fault) {
    return " --impl " + faulty_plugin() + " --algorithm " + fault;
  }

  /// A line of a case file, with one row of int32.
  static std::string topk_case(const std::string& data, int k = 1, const std::string& setup = {}) {
    return fmt::format(
        R"({{"op":"topk","attrs":{{"k":{}}},"inputs":[{{"dtype":"int32","shape":[{}],"data":[{}]}}],"setup":{{{}}}}})"
        "\n",
        k, data.empty() ? 0 : std::ranges::count(data, ',') + 1, data, setup);
  }

  /// What the first finding in `output` says after this label.
  static std::string item(const std::string& output, const std::string& label) {
    const std::size_t at = output.find("\n  " + label + ": ");
    if (at == std::string::npos) throw std::runtime_error("there is no " + label + " in:\n" + output);
    const std::size_t start = output.find_first_not_of(' ', at + label.size() + 4);
    return output.substr(start, output.find('\n', start) - start);
  }

  static std::string replay_command(const std::string& output) { return item(output, "replay"); }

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
