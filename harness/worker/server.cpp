#include "harness/worker/server.h"

#include <fcntl.h>
#include <omp.h>
#include <sys/prctl.h>

#include <algorithm>
#include <csignal>
#include <filesystem>

#include "harness/backend/inspector.h"
#include "harness/check/call_inputs.h"
#include "harness/declared/definition.h"
#include "harness/declared/signature.h"
#include "harness/emulator/heartbeat.h"
#include "harness/model/case_file.h"
#include "harness/model/registry.h"
#include "harness/plugin/cuda_source.h"
#include "harness/support/errors.h"
#include "harness/support/text.h"
#include "harness/worker/messages.h"

namespace lockstep::harness {
namespace {

constexpr int kMaxThreads = 12;
constexpr double kCompileSeconds = 55;
/// Loading may take as long as a call's timeout, or else the usual time, and on top of that the extra time.
constexpr double kUsualLoadingSeconds = 30;
constexpr double kExtraSecondsForAPlugin = 4;
constexpr double kExtraSecondsForPython = 30;
constexpr double kUsualDefinitionSeconds = 300;

#ifdef LOCKSTEP_SANITIZED
constexpr bool kHostIsSanitized = true;
#else
constexpr bool kHostIsSanitized = false;
#endif

std::unique_ptr<Backend> open_backend(const WorkerOptions& options, const ImplementationFinder& find,
                                      const Progress& progress) {
  if (options.backend == "ptx") return make_ptx_backend(lockstep_heartbeat);
  if (std::ranges::any_of(options.implementations, is_cuda_source) && options.backend != "host") {
    try {
      return make_cuda_backend(!options.sanitizer.empty());
    } catch (const MachineFailure&) {
      if (options.backend == "cuda") throw;
      return make_ptx_backend(lockstep_heartbeat);
    }
  }
  const auto has_cuda = [&](const std::string& name) { return find(name, LOCKSTEP_BACKEND_CUDA) != nullptr; };
  const auto has_host = [&](const std::string& name) { return find(name, LOCKSTEP_BACKEND_HOST) != nullptr; };
  const bool host_will_do =
      options.backend != "cuda" && std::ranges::all_of(options.implementations, has_host);
  if (options.backend == "host" ||
      (host_will_do && !std::ranges::all_of(options.implementations, has_cuda))) {
    return make_host_backend();
  }
  const auto needs_ptx = [&](const std::string& name) {
    return std::filesystem::exists(name) && !has_cuda(name) && find(name, LOCKSTEP_BACKEND_PTX) != nullptr;
  };
  if (options.backend.empty() && std::ranges::all_of(options.implementations, needs_ptx))
    return make_ptx_backend(lockstep_heartbeat);
  progress.start({}, 0);  // Starting CUDA is none of the tested code's time.
  try {
    return make_cuda_backend(!options.sanitizer.empty());
  } catch (const MachineFailure&) {
    if (!host_will_do) throw;
    return make_host_backend();
  }
}

/// If the command is killed outright, nobody else is left to end what the tested code has started.
void end_group_with_parent() {
  std::signal(SIGRTMAX - 1, [](int) { kill(0, SIGKILL); });
  prctl(PR_SET_PDEATHSIG, SIGRTMAX - 1);
}

std::vector<std::string> declared_descriptions() {
  std::vector<std::string> descriptions;
  for (const Operation* operation : all_operations()) {
    if (operation->signature() != nullptr) descriptions.push_back(operation->signature()->description);
  }
  return descriptions;
}

ParsedJob parse_job(const Json& job) {
  Case test_case = parse_case(job[0].get<std::string>());
  Declaration declaration = parse_declaration(find_operation(test_case.op), job[1].get<std::string>());
  return {std::move(test_case), std::move(declaration), job[2].get<bool>()};
}

}  // namespace

void Server::serve(const ImplementationFinder& find, const std::map<std::string, Handler>& other_handlers) {
  std::signal(SIGTTOU, SIG_IGN);  // The process is not in the terminal's foreground group, but may print.
  std::map<std::string, Handler> handlers{{"check", &Server::check},
                                          {"check_together", &Server::check_together},
                                          {"state_call", &Server::state_call}};
  handlers.insert(other_handlers.begin(), other_handlers.end());
  handlers["inspect"] = [](Server& server, const Json& /*request*/) {
    const Inspection all = server.backend_->inspector()->inspection();
    server.send_result({{"unreached", all.unreached_lines},
                        {"instructions", all.thread_instructions},
                        {"seconds", all.seconds}});
  };
  Server server;
  end_group_with_parent();
  for (const int descriptor : {kWorkerDescriptor, kProgressDescriptor})
    fcntl(descriptor, F_SETFD, FD_CLOEXEC);
  lockstep_heartbeat = &server.progress_.heartbeat();
  const auto watched_find = [&](const std::string& name,
                                lockstep_backend backend) -> const lockstep_implementation* {
    if (is_cuda_source(name) && backend == LOCKSTEP_BACKEND_HOST) return nullptr;
    server.progress_.start({}, 0);
    const std::string path =
        is_cuda_source(name) ? build_plugin(name, server.options_.nvcc_flags, backend) : name;
    server.watch_loading(name);
    return find(path, backend);
  };
  if (!server.guarded([&] { server.open(watched_find); })) return;
  wrap_definitions([&server](const std::function<void()>& call) { server.run_definition(call); });
  while (const auto line = server.channel_.receive()) {
    server.guarded([&] {
      const Json request = Json::parse(*line);
      handlers.at(request.begin().key())(server, request.front());
      server.channel_.send(to_line({{"done", true}, {"spent", server.spent_}}));
    });
  }
}

void Server::open(const ImplementationFinder& find) {
  const auto line = channel_.receive();
  if (!line) throw MachineFailure("no command is connected");
  Json::parse(*line).get_to(options_);
  backend_ = open_backend(options_, find, progress_);
  if (Inspector* inspector = backend_->inspector()) {
    inspector->on_error([this](const std::exception& error) {
      const auto* found = dynamic_cast<const FoundFault*>(&error);
      channel_.send(to_line(found != nullptr ? Json{{"last_words", Finding{found->fault, found->what()}}}
                                             : Json{{"machine_failure", error.what()}}));
    });
  }

  const PolicyFile policy = options_.policy.empty() ? PolicyFile{} : parse_policy(options_.policy);
  bool policy_is_followed = options_.policy.empty();
  std::vector<ImplementationInfo> infos;
  for (const std::string& name : options_.implementations) {
    const lockstep_implementation* table = find(name, backend_->info().backend);
    if (table == nullptr)
      throw BadInput("the implementation {} does not run on {}", name, backend_->info().name);
    Implementation& implementation = implementations_.emplace_back(*table);
    // Two builds of one plugin are told apart by their paths.
    const bool is_taken = std::ranges::count(infos, implementation.name(), &ImplementationInfo::name) > 0;
    ImplementationInfo& info =
        infos.emplace_back(ImplementationInfo{is_taken ? name : implementation.name(), {}, {}});
    if (lower_case(info.name) == lower_case(policy.implementation)) {
      implementation.follow(policy);
      policy_is_followed = true;
    }
    for (const Operation* operation : all_operations()) {
      if (auto names = implementation.algorithms(operation->name()); !names.empty()) {
        info.algorithms[operation->name()] = std::move(names);
        info.declarations[operation->name()] = implementation.declaration(operation->name());
        within(name, [&] { parse_declaration(*operation, info.declarations[operation->name()]); });
      }
    }
  }
  if (!policy_is_followed) {
    throw BadInput("the policy is for the implementation \"{}\", which is not under test",
                   printable(policy.implementation));
  }
  channel_.send(to_line(
      {{"device", backend_->info()}, {"implementations", infos}, {"declared", declared_descriptions()}}));
}

void Server::watch_loading(const std::string& name) const {
  const double extra = name.ends_with(".py") ? kExtraSecondsForPython : kExtraSecondsForAPlugin;
  const bool slowed = kHostIsSanitized || !options_.sanitizer.empty();
  progress_.start(
      name, (options_.timeout > 0 ? options_.timeout : kUsualLoadingSeconds) + extra * (slowed ? 5 : 1));
}

void Server::run_definition(const std::function<void()>& call) const {
  // Other threads are in the tested code meanwhile. After any trouble, their cases are checked one by one.
  if (omp_in_parallel() != 0) return call();
  const std::string name = progress_.name();
  const double seconds = progress_.allowed_seconds();
  progress_.start(kDefinitionStep, (options_.timeout > 0 ? options_.timeout : kUsualDefinitionSeconds) +
                                       kExtraSecondsForPython);
  try {
    call();
  } catch (...) {
    progress_.start(name, seconds);
    throw;
  }
  progress_.start(name, seconds);
}

bool Server::guarded(const std::function<void()>& action) {
  try {
    action();
    return true;
  } catch (const BadInput& error) {
    channel_.send(to_line({{"bad_input", error.what()}}));
  } catch (const std::bad_alloc&) {
    channel_.send(to_line({{"bad_input", "memory cannot hold this problem"}}));
  } catch (const std::exception& error) {
    channel_.send(to_line({{"machine_failure", error.what()}}));
  }
  return false;
}

double Server::allowed_seconds(std::int64_t elements, bool may_compile) const {
  const bool sanitized = kHostIsSanitized || !options_.sanitizer.empty();
  const bool is_interpreted = backend_->inspector() != nullptr;
  const double per_element = is_interpreted                                      ? 1e-4
                             : backend_->info().backend == LOCKSTEP_BACKEND_HOST ? 1e-5
                                                                                 : 2e-6;
  const double usual =
      ((is_interpreted ? 20 : 5) + per_element * static_cast<double>(elements)) * (sanitized ? 50 : 1);
  return options_.timeout > 0 ? options_.timeout : usual + (may_compile ? kCompileSeconds : 0);
}

CheckContext Server::context(std::int64_t elements, bool may_compile) {
  const double seconds = allowed_seconds(elements, may_compile);
  return {backend_.get(), kHostIsSanitized || !options_.sanitizer.empty() || backend_->inspector() != nullptr,
          [this, seconds](const std::string& algorithm) { progress_.start(algorithm, seconds); },
          &progress_.call()};
}

void Server::send_result(const Json& result) {
  channel_.send(to_line({{"result", result}}));
}

void Server::note(Fault fault) {
  // On the host, a stray write may have hit the harness's own memory.
  const bool on_host = backend_->info().backend == LOCKSTEP_BACKEND_HOST;
  spent_ = spent_ || fault == Fault::DeviceFault || fault >= Fault::OutOfBounds ||
           (fault == (on_host ? Fault::StrayWrite : Fault::FailedLaunch));
}

void Server::check(const Json& request) {
  const ParsedJob job = parse_job(request);
  const Verdict verdict = check_case(job.test_case, implementations_.front(), job.declaration,
                                     context(job.test_case.input_elements(), job.declaration.compiles));
  if (verdict.finding) note(verdict.finding->fault);
  channel_.queue(to_line({{"result", verdict}}));
}

void Server::state_call(const Json& request) {
  const Case test_case = parse_case(request["case"].get<std::string>());
  const Declaration declaration =
      parse_declaration(find_operation(test_case.op), request["declaration"].get<std::string>());
  send_result(
      format_case(case_of_call(test_case, declaration, request["call"], request["stem"].get<std::string>())));
}

void Server::check_together(const Json& request) {
  if (!team_) {
    const bool is_interpreted = backend_->inspector() != nullptr;
    const int threads = is_interpreted ? omp_get_max_threads() : std::min(omp_get_max_threads(), kMaxThreads);
    team_.emplace(implementations_.front(), *backend_, threads, kHostIsSanitized || is_interpreted,
                  [this](std::optional<std::int64_t> elements) {
                    // A crash may be the tested code's doing even when none of it is running.
                    progress_.start("all", elements ? allowed_seconds(*elements, false) : 0);
                  });
  }
  const std::vector<Verdict> verdicts =
      team_->check(request.size(), [&](std::size_t i) { return parse_job(request[i]); });
  spent_ = std::ranges::any_of(verdicts, [](const Verdict& verdict) { return verdict.finding.has_value(); });
  channel_.queue(to_line({{"result", verdicts}}));
}

}  // namespace lockstep::harness
