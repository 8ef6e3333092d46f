#include "cli/common.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <set>

#include "cli/worker_command.h"
#include "harness/model/case_file.h"
#include "harness/model/policy_file.h"
#include "harness/model/registry.h"
#include "harness/support/text.h"

namespace lockstep::cli {

namespace {

std::vector<std::string> worker_program(const std::vector<std::string>& implementations) {
  namespace fs = std::filesystem;
  const fs::path self = fs::read_symlink("/proc/self/exe");
  if (std::ranges::none_of(implementations, is_python_file)) return {self};

  // A build tree has the package beside the command.
  if (const fs::path packages = self.parent_path() / "python"; fs::is_directory(packages / "lockstep")) {
    const char* others = std::getenv("PYTHONPATH");
    setenv("PYTHONPATH", (others != nullptr ? packages.string() + ":" + others : packages.string()).c_str(),
           1);
  }
  const char* python = std::getenv("LOCKSTEP_PYTHON");
  // -P keeps files in the working folder from standing in for modules.
  return {python != nullptr ? python : "python3", "-P", "-m", "lockstep._worker"};
}

}  // namespace

std::unique_ptr<Worker> start_worker(const CommonOptions& common) {
  if (!common.op.empty()) find_operation(common.op);
  WorkerOptions options = common.worker;
  if (!common.policy.empty()) options.policy = format_policy(read_policy(common.policy));
  auto worker = std::make_unique<Worker>(worker_program(options.implementations), options);

  std::set<std::string> known;
  for (const ImplementationInfo& implementation : worker->implementations()) {
    for (const auto& [op, names] : implementation.algorithms) {
      if (common.op.empty() || op == common.op) known.insert(names.begin(), names.end());
    }
  }
  if (known.empty())
    throw BadInput("the implementation has no algorithm for {}", common.op.empty() ? "any op" : common.op);
  if (!common.algorithm.empty() && common.algorithm != "all" && !known.contains(common.algorithm)) {
    throw BadInput("unknown algorithm \"{}\"; the algorithms are all, {}", printable(common.algorithm),
                   fmt::join(known, ", "));
  }
  for (const std::string& name : common.skipped) {
    if (!known.contains(name))
      throw BadInput("--skip: unknown algorithm \"{}\"; the algorithms are {}", printable(name),
                     fmt::join(known, ", "));
  }
  return worker;
}

std::string declaration_of(const CommonOptions& common, const Worker& worker, const std::string& op) {
  const auto& declarations = worker.implementations()[0].declarations;
  return amend_declaration(declarations.contains(op) ? declarations.at(op) : "", common.declare);
}

void print_backend(const Worker& worker) {
  fmt::print("backend: {}, {}\n", worker.device().backend == LOCKSTEP_BACKEND_CUDA ? "cuda" : "host",
             worker.device().name);
}

void print_finding(const std::string& heading, const Case& test_case, const Finding& finding,
                   const std::string& advice) {
  fmt::print("FAILED {}\n  case:      {}\n", printable(heading, 400), printable(format_case(test_case), 600));
  if (!finding.algorithm.empty()) fmt::print("  algorithm: {}\n", printable(finding.algorithm));
  fmt::print("  {}: {}\n", name_of(finding.fault), printable(finding.detail, 600));
  if (!advice.empty()) fmt::print("  promise:   {}\n", advice);
}

std::string print_replay(const CommonOptions& common, const Worker& worker, const std::string& file,
                         const std::string& extra) {
  std::string command = fmt::format("{} run {}{} --backend {}", shell_word(common.program),
                                    shell_word(file.starts_with('-') ? "./" + file : file), extra,
                                    worker.device().backend == LOCKSTEP_BACKEND_CUDA ? "cuda" : "host");
  const std::string& implementation = common.worker.implementations.front();
  if (implementation != "lockstep") command += " --impl " + shell_word(implementation);
  if (!common.declare.empty()) command += " --declare " + shell_word(common.declare);
  if (!common.worker.sanitizer.empty()) command += " --sanitize=" + common.worker.sanitizer;
  if (common.worker.timeout > 0) command += fmt::format(" --timeout {}", common.worker.timeout);
  fmt::print("  replay:    {}\n", command);
  return command;
}

void Tally::count(const Verdict& verdict) {
  if (verdict.finding) {
    ++failed;
  } else {
    ++(verdict.passed() ? passed : unsupported);
  }
}

ExitStatus Tally::conclude(Worker& worker, JunitReport& junit) {
  if (const auto complaint = worker.finish()) {
    fmt::print("FAILED: {}\n", complaint->detail);
    junit.add("worker", "its exit", JunitReport::Outcome::Failed, complaint->detail);
    ++failed;
  }
  junit.write();
  if (unsupported > 0) fmt::print("{} unsupported, and so not checked\n", unsupported);
  if (passed + failed == 0) fmt::print("nothing was checked\n");
  fmt::print("{} passed, {} failed\n", passed, failed);
  if (failed > 0) return ExitStatus::Wrong;
  return passed > 0 ? ExitStatus::Passed : ExitStatus::Inconclusive;
}

}  // namespace lockstep::cli
