#include "harness/worker/worker.h"

#include "harness/check/checker.h"
#include "harness/model/case_file.h"
#include "harness/support/errors.h"
#include "harness/support/interrupt.h"
#include "harness/worker/messages.h"
#include "harness/worker/process.h"

namespace lockstep::harness {
namespace {

constexpr double kSecondsToExit = 30;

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

Worker::Worker(std::vector<std::string> program, WorkerOptions options)
    : program_(std::move(program)), options_(std::move(options)) {
  // Only a worker can tell which backend applies, and only the GPU's runs under compute-sanitizer.
  start();
  options_.backend = device_.backend == LOCKSTEP_BACKEND_CUDA ? "cuda" : "host";
  if (!options_.sanitizer.empty() && device_.backend == LOCKSTEP_BACKEND_CUDA) process_.reset();
}

Worker::~Worker() = default;

std::vector<std::string> Worker::command() const {
  std::vector<std::string> words;
  if (!options_.sanitizer.empty() && device_.backend == LOCKSTEP_BACKEND_CUDA) {
    words = {"compute-sanitizer",     "--tool",    options_.sanitizer, "--error-exitcode", "86",
             "--kernel-name-exclude", "kns=probes"};
  }
  words.insert(words.end(), program_.begin(), program_.end());
  words.emplace_back("worker");
  return words;
}

void Worker::start() {
  auto process = std::make_unique<Process>(command());
  process->channel().send(to_line(options_));
  const auto line = process->channel().receive();
  if (!line)
    throw MachineFailure("the worker ended while it was starting, with {}",
                         or_success(process->stop(kSecondsToExit)));
  const Json greeting = Json::parse(*line);
  throw_if_error(greeting);
  greeting["device"].get_to(device_);
  greeting["implementations"].get_to(implementations_);
  process_ = std::move(process);
}

std::optional<Finding> Worker::request(const Json& message, const std::function<void(const Json&)>& receive,
                                       const std::function<void()>& meanwhile) {
  if (!process_) start();
  const Progress& progress = process_->progress();
  progress.start({}, 0);
  process_->channel().send(to_line(message));
  if (meanwhile) meanwhile();
  bool hung = false;
  while (const auto line =
             process_->channel().receive([&] { return hung = progress.is_overdue(patience_); })) {
    const Json reply = Json::parse(*line);
    throw_if_error(reply);
    if (reply.contains("result")) receive(reply["result"]);
    if (reply.contains("done")) {
      if (reply["spent"].get<bool>()) process_.reset();
      return std::nullopt;
    }
  }

  const std::unique_ptr<Process> process = std::move(process_);
  const std::string ending = process->stop(hung ? 0 : kSecondsToExit);
  const std::string algorithm = progress.algorithm();
  if (hung)
    return Finding{Fault::Hang, fmt::format("no answer within {:.3g} s", progress.allowed_seconds()),
                   algorithm};
  if (algorithm.empty())
    throw MachineFailure("the worker ended outside the tested code, with {}", or_success(ending));
  return Finding{Fault::Crash, "the process ended with " + or_success(ending), algorithm};
}

Verdict Worker::check(const Case& test_case, const std::string& declaration) {
  return check_job({format_case(test_case), declaration}, {});
}

Verdict Worker::check_job(const Job& job, const std::function<void()>& meanwhile) {
  Verdict verdict;
  const Json message{{"check", Json::array({job.line, job.declaration})}};
  if (const auto fatal = request(message, [&](const Json& result) { result.get_to(verdict); }, meanwhile)) {
    verdict = {fatal, {fatal->algorithm}, {}, type_of(parse_case(job.line).inputs[0]).dtype};
  }
  return verdict;
}

std::vector<Verdict> Worker::check_together(const std::vector<Job>& jobs,
                                            const std::function<void()>& meanwhile) {
  Json list = Json::array();
  for (const Job& job : jobs) list.push_back(Json::array({job.line, job.declaration}));
  std::vector<Verdict> verdicts(jobs.size());
  if (const auto fatal = request(
          {{"check_together", list}}, [&](const Json& result) { result.get_to(verdicts); }, meanwhile)) {
    verdicts.front().finding = fatal;
  }
  return verdicts;
}

std::optional<Finding> Worker::finish() {
  const std::unique_ptr<Process> process = std::move(process_);
  if (interrupt_requested != 0) return std::nullopt;  // It may be in the middle of a case.
  const std::string ending = process ? process->stop(kSecondsToExit) : "";
  if (ending.empty()) return std::nullopt;
  return Finding{Fault::Crash, fmt::format("the worker ended with {}; any report is above", ending)};
}

}  // namespace lockstep::harness
