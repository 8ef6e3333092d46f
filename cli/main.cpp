// The command line: its flags, and the exit status of each kind of failure.
#include <CLI/CLI.hpp>
#include <charconv>
#include <cmath>
#include <cstdio>

#include "benchmarks/sweep/suites.h"
#include "cli/options.h"
#include "cli/worker_command.h"
#include "harness/support/interrupt.h"
#include "harness/support/text.h"
#include "harness/support/version.h"
#include "operations/builtins.h"

namespace lockstep::cli {
namespace {

/// CLI11 would read "010" as octal and wrap "-1" round.
std::uint64_t parse_count(std::string_view flag, std::string_view text, std::uint64_t low,
                          std::uint64_t high) {
  std::uint64_t value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc{} || end != text.data() + text.size() || value < low || value > high) {
    throw BadInput("{} takes a whole number from {} to {}, not \"{}\"", flag, low, high, printable(text));
  }
  return value;
}

template <class Target>
void add_count(CLI::App& command, const std::string& flag, Target& target, std::uint64_t low,
               std::uint64_t high, const std::string& help) {
  const auto store = [=, &target](const std::string& text) { target = parse_count(flag, text, low, high); };
  command.add_option_function<std::string>(flag, store, help)->type_name("N");
}

template <class Target>
void add_seconds(CLI::App& command, const std::string& flag, Target& target, const std::string& help) {
  const auto store = [=, &target](double seconds) {
    if (!(seconds >= 0)) throw BadInput("{} takes a number of seconds that is not negative", flag);
    target = seconds;
  };
  command.add_option_function<double>(flag, store, help)->type_name("S");
}

void add_shard(CLI::App& command, Shard& shard) {
  const auto store = [&shard](const std::string& text) {
    const std::size_t slash = text.find('/');
    if (slash == std::string::npos)
      throw BadInput("--shard takes I/N, such as 0/4, not \"{}\"", printable(text));
    shard.count = parse_count("N of --shard", text.substr(slash + 1), 1, 1'000'000);
    shard.index = parse_count("I of --shard", text.substr(0, slash), 0, shard.count);
  };
  command.add_option_function<std::string>("--shard", store, "Take part I of N; count I from 0 or from 1")
      ->type_name("I/N");
}

template <class Target>
void add_clock(CLI::App& command, Target& target, const std::string& help) {
  const auto store = [&target](const std::string& text) { target = parse_clock(text); };
  command.add_option_function<std::string>("--clock", store, help)->type_name("cold|warm|wall");
}

/// "0.05" or "5%".
double parse_threshold(const std::string& text) {
  const bool is_percentage = text.ends_with('%');
  double share = 0;
  const bool is_number =
      CLI::detail::lexical_cast(text.substr(0, text.size() - (is_percentage ? 1 : 0)), share);
  if (is_percentage) share /= 100;
  if (!is_number || std::isnan(share) || share < 0 || share > 100)
    throw BadInput("--threshold takes a share such as 0.05, or a percentage such as 5%, not \"{}\"",
                   printable(text));
  if (!is_percentage && share >= 1)
    fmt::print(stderr, "lockstep: warning: --threshold {0} means {1:g}%; for {0} percent, write {0}%\n", text,
               100 * share);
  return share;
}

class CommandLine {
 public:
  CommandLine() {
    app_.require_subcommand(1);
    app_.set_version_flag("--version", fmt::format("lockstep {} ({})", version(), commit()));
    app_.footer(
        "Exit status: 0 passed, 1 wrong result, crash or hang, 2 bad input, 3 slower, 4 inconclusive.");
    define_run();
    define_fuzz();
    define_bench();
    define_plan();
    define_search();
    define_tune();
    define_gate();
    define_merge();
    add_call_options(add_command("probe", "Find by experiment what an implementation supports and promises",
                                 [this] { return probe_command(common_); }),
                     "the first");
    define_list();
    add_plain_command("worker", "", [] { return worker_command({}); }).group("");
  }

  ExitStatus run(int argc, char** argv) {
    try {
      app_.parse(argc, argv);
    } catch (const CLI::ParseError& error) {
      return app_.exit(error) == 0 ? ExitStatus::Passed : ExitStatus::BadInput;
    }
    if (require_gpu_ && !common_.worker.backend.empty() && common_.worker.backend != "cuda")
      throw BadInput("--require-gpu contradicts --backend {}", common_.worker.backend);
    if (require_gpu_) common_.worker.backend = "cuda";
    if (!app_.got_subcommand("bench") && !app_.got_subcommand("plan") &&
        common_.worker.implementations.size() > 1) {
      throw BadInput("only bench and plan take more than one --impl");
    }
    return action_();
  }

 private:
  CLI::App& add_plain_command(const std::string& name, const std::string& help,
                              std::function<ExitStatus()> action) {
    return *app_.add_subcommand(name, help)->callback([this, action = std::move(action)] {
      action_ = action;
    });
  }

  /// One that starts a worker.
  CLI::App& add_command(const std::string& name, const std::string& help,
                        std::function<ExitStatus()> action) {
    CLI::App& command = add_plain_command(name, help, std::move(action));
    command.add_option("--op", common_.op, "Keep to one operation");
    command
        .add_option("--impl", common_.worker.implementations,
                    "What to test: lockstep (default), cub, thrust, mutant:NAME, or the path of a plugin, a "
                    ".cu file or "
                    "a Python file")
        ->allow_extra_args(false);
    command.add_option("--python", common_.python,
                       "The interpreter for Python files; default: LOCKSTEP_PYTHON, or python3");
    command.add_option("--backend", common_.worker.backend, "Default: the GPU where there is one")
        ->check(CLI::IsMember({"cuda", "host", "ptx"}));
    command
        .add_option("--nvcc", common_.worker.nvcc_flags,
                    "One flag or further source for compiling a .cu file, as in --nvcc=-Iinclude")
        ->allow_extra_args(false);
    command.add_flag("--require-gpu", require_gpu_, "Exit 4 if there is no GPU");
    return command;
  }

  void add_call_options(CLI::App& command, const std::string& default_algorithm) {
    command.add_option("--algorithm", common_.algorithm, "all, or one name; default: " + default_algorithm);
    command.add_option("--policy", common_.policy, "A policy file for auto to follow, as tune writes");
    add_seconds(command, "--timeout", common_.worker.timeout,
                "When a call counts as hung; default: by its size");
  }

  void add_check_options(CLI::App& command) {
    command.add_option("--junit", common_.junit, "Also write the results as JUnit XML");
    command.add_option("--declare", common_.declare, "JSON that amends the implementation's declaration");
    command
        .add_flag("--sanitize{memcheck}", common_.worker.sanitizer,
                  "Run under compute-sanitizer; --sanitize=TOOL picks racecheck, synccheck or initcheck")
        ->check(CLI::IsMember({"memcheck", "racecheck", "synccheck", "initcheck"}));
  }

  void define_run() {
    CLI::App& command = add_command("run", "Run case files", [this] { return run_command(common_, run_); });
    command.add_option("files", run_.files, "JSON Lines, one case a line")->required();
    add_call_options(command, "the case's own, or all");
    add_count(command, "--line", run_.line, 1, INT64_MAX, "Run only the case on this line");
    add_count(command, "--repeat", run_.repeat, 1, 1000000,
              "Run each case up to this many times, until it fails; default: 1");
    add_check_options(command);
  }

  void define_fuzz() {
    CLI::App& command =
        add_command("fuzz", "Generate cases, compare with the reference, shrink and save failures",
                    [this] { return fuzz_command(common_, fuzz_); });
    add_call_options(command, "all");
    add_seconds(command, "--seconds", fuzz_.seconds,
                "Stop after this long; default: 10, unless --cases is given");
    add_count(command, "--cases", fuzz_.cases, 0, INT64_MAX, "Stop after this many cases, over all shards");
    add_count(command, "--seed", fuzz_.seed, 0, UINT64_MAX, "The same seed gives the same cases; default: 0");
    add_shard(command, fuzz_.shard);
    add_count(command, "--max-elements", fuzz_.max_elements, 1, std::uint64_t{1} << 30,
              "About the largest input; default: a few million elements");
    command.add_flag("--huge", fuzz_.huge, "Afterwards try 2^31 and 2^32 elements, which takes minutes")
        ->excludes("--max-elements");
    add_seconds(command, "--shrink-seconds", fuzz_.shrink_seconds,
                "Time to shrink each failure; default: 10");
    command.add_option("--like", fuzz_.like, "Centre on the shapes of a workloads CSV or a case file");
    command.add_flag("--stop-at-first", fuzz_.stop_at_first, "End the run at its first failure");
    add_seconds(command, "--after-first", fuzz_.after_first,
                "Show only the first failure, and go on for this long to see what the failures share");
    command.add_flag("--progress", fuzz_.progress, "Print the count of cases once a second");
    command.add_option("--out", fuzz_.out, "Folder for failures")->capture_default_str();
    add_check_options(command);
  }

  void add_workload_options(CLI::App& command, WorkloadOptions& workloads,
                            const std::string& default_algorithm =
                                "auto, if there is one, for the scorecard and --workloads; otherwise all") {
    std::vector<std::string> names;
    for (const benchmarks::Suite& suite : benchmarks::suites()) names.push_back(suite.name);
    CLI::Option* suite =
        command.add_option("--suite", workloads.suite)->check(CLI::IsMember(names))->capture_default_str();
    command.add_option("--workloads", workloads.file, "A CSV with the columns name, op, dtype, params")
        ->excludes(suite);
    command.add_option("--filter", workloads.filter, "Keep the workloads whose name contains this");
    add_count(command, "--seed", workloads.seed, 0, UINT64_MAX,
              "Draws the shapes of the suite random; default: 0");
    add_shard(command, workloads.shard);
    add_call_options(command, default_algorithm);
  }

  void define_bench() {
    CLI::App& command = add_command("bench", "Verify, time, verify again, and write a CSV",
                                    [this] { return bench_command(common_, bench_); });
    add_workload_options(command, bench_.workloads);
    add_clock(command, bench_.workloads.clock,
              "For workloads that name none: one call after L2 is emptied (default), a graph of 20, or the "
              "host's time");
    add_count(command, "--rounds", bench_.rounds, 1, 10000,
              "Times to measure each row, in a new process each; default: 1");
    add_count(command, "--samples", bench_.samples, 1, 10000,
              fmt::format("The most samples that a row takes; default: {}", bench_.samples));
    command.add_option("--skip", common_.skipped, "Algorithms to leave out, separated by commas")
        ->delimiter(',')
        ->allow_extra_args(false);
    add_seconds(command, "--seconds", bench_.seconds,
                fmt::format("Stop homing in on crossings after this long; default: {}", bench_.seconds));
    command.add_flag("--resume", bench_.resume,
                     "Keep the rows that --out or its .partial file has, and measure the rest");
    command
        .add_option("--baseline", bench_.baseline,
                    "How to time the reference of an operation that is declared in Python")
        ->check(CLI::IsMember({"all", "eager", "none"}))
        ->capture_default_str();
    command.add_option("--commit", bench_.commit, "What the commit column records; default: this build's");
    command.add_option("--out", bench_.out, "The CSV to write")->required();
  }

  void define_plan() {
    add_workload_options(
        add_command("plan",
                    "Print as CSV what each workload would choose and need; without a GPU, on an H100",
                    [this] { return plan_command(common_, bench_.workloads); }),
        bench_.workloads);
  }

  void define_search() {
    CLI::App& command = add_command("search", "Find the fastest right configurations, and time them for tune",
                                    [this] { return search_command(common_, search_); });
    add_workload_options(command, search_.workloads, "all");
    add_clock(command, search_.workloads.clock, "For workloads that name none; default: cold");
    command
        .add_option(
            "--space", search_.space,
            "A threshold of our kernels and the values to try, such as max_sample=512,2048; may be repeated")
        ->allow_extra_args(false);
    add_count(command, "--tries", search_.tries, 0, 1000000,
              "Configurations to time, or 0 for all; default: a seventh, from 32 to 200");
    add_count(command, "--jobs", search_.jobs, 0, 64,
              "Spare processes that compile ahead; default: by the cores, for Python on a GPU");
    add_count(command, "--cases", search_.cases, 1, 1000000,
              fmt::format("Fuzzed cases that a finalist must pass; default: {}", search_.cases));
    add_count(command, "--max-elements", search_.max_elements, 1, std::uint64_t{1} << 30, "As for fuzz");
    add_count(command, "--rounds", search_.rounds, 1, 100,
              fmt::format("Times to measure each finalist; default: {}", search_.rounds));
    command.add_option("--out", search_.out, "The CSV to write, with the finalists on every workload")
        ->required();
    command.add_option("--log", search_.log, "Another CSV to write, with every try");
    command.add_option("--failures", search_.failures, "Folder for failing cases")->capture_default_str();
  }

  void define_tune() {
    CLI::App& command =
        add_plain_command("tune", "Fit a policy to benchmark CSVs", [this] { return tune_command(tune_); });
    command.add_option("files", tune_.files, "From bench --algorithm all, on one device")->required();
    command.add_option("--impl", tune_.implementation, "Whose rows to fit: a name, or a plugin's path")
        ->capture_default_str();
    command.add_option("--op", tune_.op, "Keep to one operation");
    add_clock(command, tune_.clock, "Keep to the rows of one clock");
    add_count(command, "--max-leaves", tune_.max_leaves, 1, 1024,
              fmt::format("The size of each tree; default: {}", tune_.max_leaves));
    add_count(command, "--folds", tune_.folds, 1, 100,
              fmt::format("The folds of the cross-validation, or 1 for none; default: {}", tune_.folds));
    command.add_option("--out", tune_.out, "The policy file to write")->required();
    command.add_option("--cpp", tune_.cpp,
                       "The C++ header to write; default: beside the policy, as NAME.choose.h");
    command.add_option("--py", tune_.py,
                       "The Python module to write; default: beside the policy, as NAME_choose.py");
    command.add_option("--json", tune_.json, "Also write the time lost and the ties as JSON");
    command.add_option("--next", tune_.next,
                       "A workloads CSV to write, with the unmeasured shapes that the rule is least sure of");
    add_count(command, "--next-count", tune_.next_count, 1, 100000,
              fmt::format("The most such shapes for an operation; default: {}", tune_.next_count));
  }

  void define_gate() {
    CLI::App& command = add_plain_command("gate", "Say whether the second benchmark CSV is slower",
                                          [this] { return gate_command(gate_); });
    command.add_option("base", gate_.base, "The baseline's CSV")->required();
    command.add_option("new", gate_.changed, "The CSV to judge")->required();
    const auto store = [this](const std::string& text) { gate_.threshold = parse_threshold(text); };
    command.add_option_function<std::string>("--threshold", store,
                                             "By how much a row may be slower: 0.05 (default), or 5%");
    command.add_option("--markdown", gate_.markdown,
                       "Also write the result as Markdown; - prints that in place of the table");
    command.add_option("--json", gate_.json, "Also write the result as JSON, with every row");
  }

  void define_merge() {
    CLI::App& command = add_plain_command("merge", "Join benchmark CSVs, such as shards, into one",
                                          [this] { return merge_command(merge_); });
    command.add_option("files", merge_.files)->required();
    command.add_option("--out", merge_.out, "The CSV to write")->required();
  }

  void define_list() {
    add_command("list", "Print one name a line", [this] { return list_command(common_, listed_); })
        .add_option("what", listed_)
        ->required()
        ->check(CLI::IsMember({"ops", "algorithms", "mutants"}));
  }

  CLI::App app_{"Checks and times GPU kernels that select, search and move data.", "lockstep"};
  std::function<ExitStatus()> action_;
  CommonOptions common_;
  bool require_gpu_ = false;
  RunOptions run_;
  FuzzOptions fuzz_;
  BenchOptions bench_;
  SearchOptions search_;
  TuneOptions tune_;
  GateOptions gate_;
  MergeOptions merge_;
  std::string listed_;
};

ExitStatus fail(ExitStatus status, const char* cause) {
  std::fprintf(stderr, "lockstep: %s\n", cause);
  return status;
}

ExitStatus run_main(int argc, char** argv) noexcept {
  try {
    std::setvbuf(stdout, nullptr, _IOLBF, 0);  // Progress must show through a pipe too.
    catch_interrupts();
    operations::register_builtins();
    operations::register_generators();
    return CommandLine().run(argc, argv);
  } catch (const BadInput& error) {
    return fail(ExitStatus::BadInput, error.what());
  } catch (const std::bad_alloc&) {
    return fail(ExitStatus::BadInput, "memory cannot hold this input");
  } catch (const std::exception& error) {
    return fail(ExitStatus::Inconclusive, error.what());
  }
}

}  // namespace
}  // namespace lockstep::cli

int main(int argc, char** argv) {
  return static_cast<int>(lockstep::cli::run_main(argc, argv));
}
