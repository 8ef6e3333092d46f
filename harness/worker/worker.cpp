#include "harness/worker/worker.h"

#include <algorithm>
#include <utility>

#include "harness/check/checker.h"
#include "harness/declared/definition.h"
#include "harness/model/case_file.h"
#include "harness/support/errors.h"
#include "harness/support/interrupt.h"
#include "harness/support/queued_time.h"
#include "harness/worker/messages.h"
#include "harness/worker/process.h"
#include "harness/worker/watchdog.h"

namespace lockstep::harness {
namespace {

constexpr double kSecondsToExit = 30;
constexpr std::size_t kLongestHistory = 4096;

std::string or_success(const std::string& ending) {
  return ending.empty() ? "exit status 0" : ending;
}

void throw_if_error(const Json& message) {
  if (message.contains("bad_input")) throw BadInput("{}", message["bad_input"].get<std::string>());
  if (message.contains("machine_failure"))
    throw MachineFailure("{}", message["machine_failure"].get<std::string>());
}

}  // namespace

std::vector<std::string> ImplementationInfo::select(const std::string& op, const std::string& wanted) const {
  return algorithms.contains(op) ? select_algorithms(algorithms.at(op), wanted) : std::vector<std::string>{};
}

std::vector<std::string> sanitizer_command(const std::string& tool) {
  std::vector<std::string> words{"compute-sanitizer", "--tool", tool, "--error-exitcode", "86"};
  // Without it, the next allocation may begin where one ends, and an access past that end goes unseen.
  if (tool == "memcheck") words.insert(words.end(), {"--padding", "256"});
  // kns matches any part of a mangled name, so this spells out the whole namespace of backend/cuda_probes.cu.
  words.insert(words.end(), {"--kernel-name-exclude", "kns=N8lockstep7harness6probes"});
  return words;
}

Worker::Worker(std::vector<std::string> program, WorkerOptions options)
    : program_(std::move(program)), options_(std::move(options)) {
  // Only a worker can tell which backend applies, and only the GPU's runs under compute-sanitizer.
  start();
  options_.backend = backend_name(device_.backend);
  if (runs_under_sanitizer()) restart();
}

Worker::~Worker() = default;

bool Worker::runs_under_sanitizer() const {
  return !options_.sanitizer.empty() && device_.backend == LOCKSTEP_BACKEND_CUDA;
}

std::vector<std::string> Worker::command() const {
  std::vector<std::string> words;
  if (runs_under_sanitizer()) words = sanitizer_command(options_.sanitizer);
  words.insert(words.end(), program_.begin(), program_.end());
  words.emplace_back("worker");
  return words;
}

void Worker::start() {
  auto process = std::make_unique<Process>(command());
  process->channel().send(to_line(options_));
  Watchdog watchdog(*process, Watchdog::Subject::Loading);
  bool hung = false;
  const auto line =
      process->channel().receive([&] { return process->has_ended() || (hung = watchdog.is_hung()); });
  if (!line && hung) {
    throw MachineFailure("{} hangs while it loads: no answer within {:.3g} s; a larger --timeout allows more",
                         process->progress().name(), process->progress().allowed_seconds());
  }
  if (!line)
    throw MachineFailure("the worker ended while it was starting, with {}",
                         or_success(process->stop(kSecondsToExit)));
  const Json greeting = Json::parse(*line);
  throw_if_error(greeting);
  greeting["device"].get_to(device_);
  greeting["implementations"].get_to(implementations_);
  for (const Json& description : greeting["declared"]) register_declared({description.get<std::string>()});
  process_ = std::move(process);
  history_.clear();
}

std::string Worker::stop(double seconds) {
  queued_before_ = queued_seconds();
  return process_ ? std::exchange(process_, nullptr)->stop(seconds) : "";
}

void Worker::restart() {
  stop(0);
}

double Worker::queued_seconds() const {
  return queued_before_ + (process_ ? harness::queued_seconds(std::to_string(process_->id())) : 0);
}

void Worker::remember(const Job& job) {
  if (!process_) start();
  if (history_.size() == kLongestHistory) history_.pop_front();
  history_.push_back(job);
}

std::optional<Finding> Worker::request(const Json& message, const std::function<void(const Json&)>& receive,
                                       const std::function<void()>& meanwhile) {
  if (!process_) start();
  const Progress& progress = process_->progress();
  progress.start({}, 0);
  progress.call() = 0;
  process_->channel().send(to_line(message));
  if (meanwhile) meanwhile();
  bool hung = false;
  Watchdog watchdog(*process_, Watchdog::Subject::Calls, patience_);
  std::optional<Finding> last_words;
  const auto give_up = [&] { return process_->has_ended() || (hung = watchdog.is_hung()); };
  while (const auto line = process_->channel().receive(give_up)) {
    hung = false;
    const Json reply = Json::parse(*line);
    throw_if_error(reply);
    if (reply.contains("result")) receive(reply["result"]);
    if (reply.contains("last_words")) last_words = reply["last_words"].get<Finding>();
    if (reply.contains("done")) {
      if (reply["spent"].get<bool>()) restart();
      return std::nullopt;
    }
  }

  Finding finding{hung ? Fault::Hang : Fault::Crash,
                  fmt::format("no answer within {:.3g} s", progress.allowed_seconds()), progress.name(), "",
                  progress.call()};
  const std::string ending = or_success(stop(hung ? 0 : kSecondsToExit));
  if (finding.algorithm == kDefinitionStep)
    throw BadInput("{} {}", kDefinitionStep, hung ? "hangs: " + finding.detail : "crashed, with " + ending);
  if (last_words) return Finding{last_words->fault, last_words->detail, finding.algorithm, "", finding.call};
  if (hung) return finding;
  if (finding.algorithm.empty())
    throw MachineFailure("the worker ended outside the tested code, with {}", ending);
  finding.detail = "the process ended with " + ending;
  return finding;
}

Case Worker::case_of_call(const Case& test_case, const std::string& declaration, std::int64_t call,
                          const std::filesystem::path& stem) {
  if (call == 0 && !test_case.raw && std::ranges::none_of(test_case.setup.input_layouts, is_broadcast))
    return test_case;
  const Json question{{"case", format_case(test_case)},
                      {"declaration", declaration},
                      {"call", call},
                      {"stem", stem.string()}};
  Case stated;
  request({{"state_call", question}},
          [&](const Json& line) { stated = parse_case(line.get<std::string>()); });
  return stated;
}

Verdict Worker::check(const Case& test_case, const std::string& declaration) {
  return check_job({format_case(test_case), declaration}, {});
}

Verdict Worker::check_job(const Job& job, const std::function<void()>& meanwhile) {
  remember(job);
  Verdict verdict;
  const Json message{{"check", Json::array({job.line, job.declaration, job.is_long})}};
  if (const auto fatal = request(message, [&](const Json& result) { result.get_to(verdict); }, meanwhile)) {
    verdict = {fatal, {fatal->algorithm}, {}, type_of(parse_case(job.line).inputs[0]).dtype};
  }
  return verdict;
}

std::vector<Verdict> Worker::check_together(const std::vector<Job>& jobs,
                                            const std::function<void()>& meanwhile) {
  Json list = Json::array();
  for (const Job& job : jobs) {
    remember(job);
    list.push_back(Json::array({job.line, job.declaration, job.is_long}));
  }
  std::vector<Verdict> verdicts(jobs.size());
  if (const auto fatal = request(
          {{"check_together", list}}, [&](const Json& result) { result.get_to(verdicts); }, meanwhile)) {
    verdicts.front().finding = fatal;
  }
  return verdicts;
}

std::optional<Finding> Worker::finish() {
  if (interrupt_requested != 0) restart();  // It may be in the middle of a case.
  const std::string ending = stop(kSecondsToExit);
  if (ending.empty()) return std::nullopt;
  return Finding{Fault::Crash, fmt::format("the worker ended with {}; any report is above", ending)};
}

}  // namespace lockstep::harness
