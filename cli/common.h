// What the commands share: starting the worker, and reporting on cases.
#pragma once

#include <memory>
#include <string>

#include "cli/junit.h"
#include "cli/options.h"

namespace lockstep::cli {

/// Also checks --op and --algorithm against what the implementations have.
std::unique_ptr<Worker> start_worker(const CommonOptions& common);

/// The first implementation's, as --declare amends it.
std::string declaration_of(const CommonOptions& common, const Worker& worker, const std::string& op);

void print_backend(const Worker& worker);

/// The case in brief, then the algorithm and what went wrong.
void print_finding(const std::string& heading, const Case& test_case, const Finding& finding,
                   const std::string& advice);

/// Prints and returns the command that runs `file` again in the same way. `extra` is more of its words.
std::string print_replay(const CommonOptions& common, const Worker& worker, const std::string& file,
                         const std::string& extra);

struct Tally {
  std::int64_t passed = 0;
  std::int64_t failed = 0;
  std::int64_t unsupported = 0;

  void count(const Verdict& verdict);
  /// Ends the worker, prints the last lines, and returns the status to exit with.
  ExitStatus conclude(Worker& worker, JunitReport& junit);
};

}  // namespace lockstep::cli
