// The commands, and the options that main.cpp fills in for them.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "benchmarks/timing.h"
#include "benchmarks/tuner/tuner.h"
#include "harness/support/errors.h"
#include "harness/worker/worker.h"

namespace lockstep::properties {
struct FuzzPlan;
}

namespace lockstep::cli {

using namespace harness;

/// Shard I of N takes the items whose number is I modulo N, so counting from 0 and from 1 both work.
struct Shard {
  std::uint64_t index = 0;
  std::uint64_t count = 1;

  [[nodiscard]] bool takes(std::uint64_t item) const { return item % count == index % count; }
};

struct CommonOptions {
  std::string program;  ///< As the user typed it, for commands that they can paste.
  WorkerOptions worker;
  std::string op;
  std::string algorithm;
  std::vector<std::string> skipped;  ///< Algorithms that bench leaves out.
  std::string declare;               ///< JSON that amends the implementation's declaration.
  std::string junit;
  std::string python;  ///< The interpreter for Python files.
  std::string policy;  ///< The path of a policy file.
};

struct RunOptions {
  std::vector<std::string> files;
  std::optional<std::int64_t> line;
  std::int64_t repeat = 1;
};

struct FuzzOptions {
  std::optional<double> seconds;
  std::optional<std::uint64_t> cases;
  std::uint64_t seed = 0;
  Shard shard;
  std::optional<std::int64_t> max_elements;
  bool huge = false;
  bool progress = false;
  std::optional<double> after_first;
  double shrink_seconds = 10;
  bool stop_at_first = false;
  std::string like;
  std::string out = "lockstep-failures";
};

struct WorkloadOptions {
  std::string suite = "scorecard";
  std::string file;
  std::string filter;
  std::uint64_t seed = 0;
  Shard shard;
  Clock clock = Clock::Cold;  ///< For the workloads that name none.
};

struct BenchOptions {
  WorkloadOptions workloads;
  std::int64_t rounds = 1;
  std::int64_t samples = benchmarks::kDefaultSamples;
  double seconds = 170;
  bool resume = false;
  std::string baseline = "all";
  std::string commit;
  std::string out;
};

struct SearchOptions {
  WorkloadOptions workloads;
  std::vector<std::string> space;    ///< Thresholds and their values.
  std::optional<std::size_t> tries;  ///< 0 for all.
  std::optional<std::size_t> jobs;
  std::uint64_t cases = 200;
  std::optional<std::int64_t> max_elements;
  std::int64_t rounds = 3;
  std::string out;
  std::string log;
  std::string failures = "lockstep-failures";
};

struct TuneOptions {
  std::vector<std::string> files;
  std::string implementation = "lockstep";
  std::string op;
  std::optional<Clock> clock;
  std::size_t max_leaves = 24;
  std::size_t folds = benchmarks::kDefaultFolds;
  std::string out;
  std::string cpp;
  std::string py;
  std::string json;
  std::string next;
  std::size_t next_count = 500;
};

struct GateOptions {
  std::string base;
  std::string changed;
  double threshold = 0.05;
  std::string markdown;
  std::string json;
};

struct MergeOptions {
  std::vector<std::string> files;
  std::string out;
};

properties::FuzzPlan fuzz_plan(const CommonOptions& common, const FuzzOptions& options, const Worker& worker);

ExitStatus run_command(const CommonOptions& common, const RunOptions& options);
ExitStatus fuzz_command(const CommonOptions& common, const FuzzOptions& options);
ExitStatus bench_command(const CommonOptions& given, const BenchOptions& options);
ExitStatus plan_command(const CommonOptions& common, const WorkloadOptions& options);
ExitStatus search_command(const CommonOptions& common, const SearchOptions& options);
ExitStatus tune_command(const TuneOptions& options);
ExitStatus gate_command(const GateOptions& options);
ExitStatus merge_command(const MergeOptions& options);
ExitStatus probe_command(const CommonOptions& common);
ExitStatus list_command(const CommonOptions& common, const std::string& what);

}  // namespace lockstep::cli
