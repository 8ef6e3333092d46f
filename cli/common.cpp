#include "cli/common.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <ranges>
#include <set>
#include <sstream>

#include "cli/worker_command.h"
#include "harness/model/policy_file.h"
#include "harness/model/registry.h"
#include "harness/model/thresholds.h"
#include "harness/support/text.h"

namespace lockstep::cli {

namespace {

std::vector<std::string> worker_program(const CommonOptions& common) {
  namespace fs = std::filesystem;
  const fs::path self = this_program();
  if (std::ranges::none_of(common.worker.implementations, is_python_file)) return {self};

  // A build tree has the package beside the command.
  if (const fs::path packages = self.parent_path() / "python"; fs::is_directory(packages / "lockstep")) {
    const char* others = std::getenv("PYTHONPATH");
    setenv("PYTHONPATH", (others != nullptr ? packages.string() + ":" + others : packages.string()).c_str(),
           1);
  }
  // -P keeps files in the working folder from standing in for modules.
  return {python_program(common), "-P", "-m", "lockstep._worker"};
}

}  // namespace

std::unique_ptr<Worker> start_worker(const CommonOptions& common) {
  WorkerOptions options = common.worker;
  if (!common.policy.empty()) options.policy = read_policy_text(common.policy);
  auto worker = std::make_unique<Worker>(worker_program(common), options);
  // Not before, since the worker says which operations the tested code declares.
  if (!common.op.empty()) find_operation(common.op);

  std::set<std::string> known;
  for (const ImplementationInfo& implementation : worker->implementations()) {
    for (const auto& [op, names] : implementation.algorithms) {
      if (common.op.empty() || op == common.op) known.insert(names.begin(), names.end());
    }
  }
  if (known.empty())
    throw BadInput("the implementation has no algorithm for {}", common.op.empty() ? "any op" : common.op);
  if (!common.algorithm.empty() && common.algorithm != "all" &&
      !known.contains(without_thresholds(common.algorithm))) {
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

std::function<std::unique_ptr<Worker>()> worker_starter(const CommonOptions& common) {
  return [program = worker_program(common), options = common.worker] {
    return std::make_unique<Worker>(program, options);
  };
}

std::string declaration_of(const CommonOptions& common, const Worker& worker, const std::string& op) {
  const auto& declarations = worker.implementations()[0].declarations;
  return amend_declaration(declarations.contains(op) ? declarations.at(op) : "", common.declare);
}

void print_backend(const Worker& worker) {
  fmt::print("backend: {}, {}\n", backend_name(worker.device().backend), worker.device().name);
}

std::string printable_lines(std::string_view text) {
  std::vector<std::string> lines;
  for (const auto& line : std::views::split(text, '\n'))
    lines.push_back(printable({line.begin(), line.end()}, SIZE_MAX));
  return fmt::format("{}", fmt::join(lines, "\n"));
}

std::filesystem::path this_program() {
  return std::filesystem::read_symlink("/proc/self/exe");
}

std::string python_program(const CommonOptions& common) {
  const char* usual = std::getenv("LOCKSTEP_PYTHON");
  std::string name = !common.python.empty() ? common.python : usual != nullptr ? usual : "python3";
  // Links are not followed: a virtual environment's interpreter is one.
  if (name.find('/') != std::string::npos) return std::filesystem::absolute(name);
  const char* path = std::getenv("PATH");
  std::istringstream folders(path != nullptr ? path : "");
  for (std::string folder; std::getline(folders, folder, ':');) {
    const std::filesystem::path file = std::filesystem::absolute(std::filesystem::path(folder) / name);
    if (access(file.c_str(), X_OK) == 0) return file;
  }
  return name;
}

}  // namespace lockstep::cli
