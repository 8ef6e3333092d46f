// Fuzzes a plugin from a GoogleTest. CMake's lockstep_test_plugins() tells it where the command and the
// plugins are.
//
//     TEST(MyTopk, IsRight) { LOCKSTEP_EXPECT_PASSES(my_plugin); }
//     TEST(MyTopk, IsRightWhenLarge) { LOCKSTEP_EXPECT_PASSES(my_plugin, "--max-elements", "4000000"); }
#pragma once

#include <gtest/gtest.h>
#include <sys/wait.h>

#include <algorithm>
#include <cstdio>
#include <string>
#include <vector>

namespace lockstep::gtest {

struct FuzzRun {
  int status = -1;  ///< Of the command.
  std::string output;

  [[nodiscard]] bool lacks_gpu() const {
    return status == 4 && output.find("no usable GPU") != std::string::npos;
  }
};

/// `arguments` go to `lockstep fuzz`. Unless they say otherwise it runs 1000 cases, the same ones every time.
inline FuzzRun fuzz(const std::string& command, const std::string& plugin,
                    std::vector<std::string> arguments) {
  const auto sets_length = [](const std::string& word) {
    return word.starts_with("--cases") || word.starts_with("--seconds");
  };
  if (std::none_of(arguments.begin(), arguments.end(), sets_length)) arguments.emplace_back("--cases=1000");
  arguments.insert(arguments.begin(), {command, "fuzz", "--stop-at-first", "--impl", plugin});
  std::string line;
  for (const std::string& word : arguments) {
    line += '\'';
    for (const char c : word) line += c == '\'' ? std::string("'\\''") : std::string(1, c);
    line += "' ";
  }

  FuzzRun run;
  FILE* pipe = popen((line + "2>&1").c_str(), "r");  // NOLINT(cert-env33-c): every word is quoted.
  if (pipe == nullptr) return {-1, "cannot start " + command};
  for (int c = std::fgetc(pipe); c != EOF; c = std::fgetc(pipe)) run.output += static_cast<char>(c);
  if (const int ending = pclose(pipe); WIFEXITED(ending)) run.status = WEXITSTATUS(ending);
  return run;
}

}  // namespace lockstep::gtest

/// Fails with the smallest case and the command that replays it. Skips the test if the plugin needs a GPU and
/// there is none, unless "--require-gpu" is among the arguments.
#define LOCKSTEP_EXPECT_PASSES(plugin, ...)                                                         \
  do {                                                                                              \
    const std::vector<std::string> lockstep_arguments{__VA_ARGS__};                                 \
    const auto lockstep_run =                                                                       \
        ::lockstep::gtest::fuzz(LOCKSTEP_COMMAND, LOCKSTEP_PATH_OF_##plugin, lockstep_arguments);   \
    if (lockstep_run.lacks_gpu() && std::ranges::count(lockstep_arguments, "--require-gpu") == 0) { \
      GTEST_SKIP() << lockstep_run.output;                                                          \
    }                                                                                               \
    EXPECT_EQ(lockstep_run.status, 0) << lockstep_run.output;                                       \
  } while (false)
