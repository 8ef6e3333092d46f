#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <map>
#include <set>

#include "harness/cases/case_file.h"
#include "harness/cli/common.h"
#include "harness/operations/operation.h"
#include "harness/support/files.h"
#include "harness/support/hash.h"
#include "harness/support/interrupt.h"
#include "harness/support/stopwatch.h"
#include "harness/support/text.h"
#include "properties/shrink.h"

namespace lockstep::cli {
namespace {

constexpr double kDefaultSeconds = 10;

struct Coverage {
  std::int64_t cases = 0;
  std::int64_t largest = 0;
  std::map<std::string, std::int64_t> by_algorithm;
};

class Fuzzer {
 public:
  Fuzzer(const CommonOptions& common, const FuzzOptions& options)
      : common_(&common), options_(&options), worker_(start_worker(common)) {
    for (const Operation* operation : all_operations()) {
      const bool wanted = common.op.empty() || operation->name() == common.op;
      if (wanted && !worker_->implementations()[0].select(operation->name(), common.algorithm).empty()) {
        const std::string& declaration = declarations_[operation->name()] =
            declaration_of(common, *worker_, operation->name());
        spaces_.push_back(
            {operation->name(), options.max_elements, parse_declaration(*operation, declaration)});
      }
    }
  }

  ExitStatus run() {
    print_backend(*worker_);
    fmt::print("seed: {}\n", options_->seed);
    const double seconds = options_->seconds.value_or(options_->cases ? INFINITY : kDefaultSeconds);
    const Stopwatch clock;
    try {
      const Shard& shard = options_->shard;
      for (std::uint64_t index = shard.index % shard.count;
           index < options_->cases.value_or(UINT64_MAX) && clock.seconds() < seconds; index += shard.count) {
        try_case(index);
      }
    } catch (const Interrupted&) {
      fmt::print("interrupted\n");
    }
    print_coverage(clock.seconds());
    return tally_.conclude(*worker_);
  }

 private:
  void try_case(std::uint64_t index) {
    // Hashed, so that no count of shards leaves one with only some of the operations.
    const properties::CaseSpace& space = spaces_[mix(options_->seed, index) % spaces_.size()];
    const std::string& op = space.op;
    Case test_case = properties::generate_case(space, options_->seed, index);
    test_case.setup.algorithm = common_->algorithm;
    test_case.source = fmt::format("fuzz, seed {}, case {}", options_->seed, index);
    const Verdict verdict =
        within(test_case.source, [&] { return worker_->check(test_case, declarations_[op]); });

    tally_.count(verdict);
    if (!verdict.algorithms_run.empty()) {
      Coverage& coverage = coverage_[op];
      ++coverage.cases;
      coverage.largest = std::max(coverage.largest, test_case.input_elements());
      for (const std::string& algorithm : verdict.algorithms_run) ++coverage.by_algorithm[algorithm];
    }
    if (verdict.finding) report(std::move(test_case), *verdict.finding, index);
  }

  /// Only the first failure of each kind is shrunk and saved.
  void report(Case test_case, Finding finding, std::uint64_t index) {
    test_case.name = fmt::format("{} {} {}", test_case.op, finding.algorithm, name_of(finding.fault));
    if (!kinds_seen_.insert(test_case.name).second) return;
    test_case.setup.algorithm = finding.algorithm;

    std::string stem = fmt::format("{}-seed{}-case{}", test_case.name, options_->seed, index);
    std::ranges::replace_if(stem, [](unsigned char c) { return std::isalnum(c) == 0 && c != '_'; }, '-');
    const std::filesystem::path file = std::filesystem::path(options_->out) / (stem + ".jsonl");
    write_whole_file(file, format_case(test_case) + "\n");

    const auto fails_alike = [&](const Case& candidate) {
      try {
        const std::optional<Finding> found = worker_->check(candidate, declarations_[candidate.op]).finding;
        if (!found || found->fault != finding.fault) return false;
        finding = *found;
        test_case = candidate;
        return true;
      } catch (const BadInput&) {
        return false;
      }
    };
    const auto save = [&] {
      write_whole_file(file, format_case(test_case) + "\n");
      print_finding(test_case.source, test_case, finding);
      print_replay(*common_, *worker_, file, "");
    };
    try {
      properties::shrink(test_case, fails_alike, options_->shrink_seconds);
    } catch (const Interrupted&) {
      save();
      throw;
    }
    save();
  }

  void print_coverage(double seconds) const {
    for (const auto& [op, coverage] : coverage_) {
      std::vector<std::string> counts;
      for (const auto& [algorithm, count] : coverage.by_algorithm)
        counts.push_back(fmt::format("{} {}", printable(algorithm), count));
      fmt::print("{}: {} cases of up to {} elements ({})\n", op, coverage.cases, coverage.largest,
                 fmt::join(counts, ", "));
    }
    const std::int64_t cases = tally_.passed + tally_.failed;
    fmt::print("{:.1f} s, {:.0f} cases a second\n", seconds, static_cast<double>(cases) / seconds);
  }

  const CommonOptions* common_;
  const FuzzOptions* options_;
  std::unique_ptr<Worker> worker_;
  std::vector<properties::CaseSpace> spaces_;
  std::map<std::string, std::string> declarations_;
  Tally tally_;
  std::map<std::string, Coverage> coverage_;
  std::set<std::string> kinds_seen_;
};

}  // namespace

ExitStatus fuzz_command(const CommonOptions& common, const FuzzOptions& options) {
  std::error_code ignored;
  if (std::filesystem::exists(options.out, ignored) && !std::filesystem::is_directory(options.out, ignored)) {
    throw BadInput("{}: --out must be a folder", options.out);
  }
  return Fuzzer(common, options).run();
}

}  // namespace lockstep::cli
