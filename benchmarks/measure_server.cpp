// The worker's side of measure.h.
#include "benchmarks/measure_messages.h"
#include "harness/check/stage.h"
#include "harness/support/errors.h"

namespace lockstep::benchmarks {
namespace {

using namespace harness;

Problem valid_problem(const ParsedWorkload& workload) {
  Problem problem = workload.operation->complete(workload.make_problem(Contents::Data));
  if (const Rejection rejection = workload.operation->rejection(problem)) throw BadInput("{}", *rejection);
  return problem;
}

/// A row with what a plan says. Its status is Ok unless the call is unsupported.
Measurement planned_row(const CallLayout& layout, const Reply& plan) {
  Measurement row;
  row.bytes = layout.bytes();
  row.chosen = plan.chosen;
  row.workspace_bytes = static_cast<std::int64_t>(plan.workspace_bytes);
  row.shared_bytes = static_cast<std::int64_t>(plan.shared_bytes);
  row.status = plan.result == LOCKSTEP_UNSUPPORTED ? RowStatus::Unsupported : RowStatus::Ok;
  row.message = plan.message;
  return row;
}

/// A workload on the device, with what one implementation must make of it.
class Bench {
 public:
  Bench(Server& server, const Implementation& implementation, const ParsedWorkload& workload,
        const Problem& problem, Clock clock, std::int64_t max_samples)
      : server_(&server),
        backend_(server.context(0).backend),
        implementation_(&implementation),
        workload_(&workload),
        problem_(&problem),
        declaration_(
            parse_declaration(*workload.operation, implementation.declaration(workload.operation->name()))),
        exclusion_(declaration_.exclusion(*workload.operation, problem, workload.setup)),
        layout_(*workload.operation, problem, workload.setup, declaration_),
        clock_(clock),
        max_samples_(max_samples) {
    const bool needs_graph = clock == Clock::Warm && backend_->info().backend == LOCKSTEP_BACKEND_CUDA;
    if (!exclusion_ && needs_graph && !declaration_.can_be_captured())
      exclusion_ = "the warm clock needs a CUDA graph, and the call is not declared capturable";
    for (const auto* types : {&layout_.input_types(), &layout_.output_types()}) {
      for (const TensorType& type : *types) elements_ += type.size();
    }
  }

  Measurement measure(const Turn& turn, const Floor& floor) {
    const Watch watch = server_->context(elements_, declaration_.compiles).watch;
    watch(turn.algorithm);
    const Reply plan = exclusion_ ? Reply{LOCKSTEP_UNSUPPORTED, 0, "", *exclusion_}
                                  : implementation_->plan(layout_.call(turn.algorithm));

    Measurement row = planned_row(layout_, plan);
    row.floor_us = floor.microseconds(row.bytes - workload_->operation->unread_bytes(*problem_));
    if (row.status == RowStatus::Unsupported) return row;

    std::optional<Finding> finding;
    try {
      watch({});
      prepare();
      watch(turn.algorithm);
      finding =
          plan.result == LOCKSTEP_OK ? verify_and_time(turn.algorithm, watch, row) : refusal_finding(plan);
    } catch (const DeviceFault& fault) {
      finding = {Fault::DeviceFault, fault.what()};
    } catch (const BadInput& error) {
      row.status = RowStatus::Error;
      row.message = error.what();
    }
    if (finding) {
      record(row, *finding);
      server_->note(finding->fault);
    }
    return row;
  }

 private:
  void prepare() {
    if (stage_) return;
    auto stage = std::make_unique<Stage>(*backend_, *workload_->operation, *problem_, workload_->setup,
                                         declaration_, false);
    dataset_ = stage->prepare(*problem_, std::byte{0xcd});
    stage_ = std::move(stage);
  }

  std::optional<Finding> verify_and_time(const std::string& algorithm, const Watch& watch,
                                         Measurement& row) const {
    const GuardedWorkspace workspace(*backend_, static_cast<std::size_t>(row.workspace_bytes), 0,
                                     std::byte{0xa5}, false);
    const lockstep_call call = stage_->call(algorithm, workspace);
    Reply reply;
    const auto enqueue = [&] {
      if (declaration_.zeroed_workspace) workspace.clear();
      // The events are on our stream, so work on another has to be waited for.
      if (!declaration_.uses_stream) backend_->wait();
      if (reply.result == LOCKSTEP_OK) reply = implementation_->launch(call);
      if (!declaration_.uses_stream) backend_->wait();
    };
    const auto verify = [&]() -> std::optional<Finding> {
      if (reply.result == LOCKSTEP_OK) reply = implementation_->collect(call);
      if (reply.result == LOCKSTEP_OK) return stage_->verify(dataset_, workspace);
      if (reply.result == LOCKSTEP_RAISED) backend_->wait();
      if (reply.result != LOCKSTEP_UNSUPPORTED) return refusal_finding(reply);
      row.status = RowStatus::Unsupported;
      row.message = reply.message;
      return std::nullopt;
    };

    // This first call is not timed, so any compiling that it does stays out of the time.
    stage_->load(dataset_);
    reply = implementation_->prepare(call);
    enqueue();
    if (auto finding = verify(); finding || row.status != RowStatus::Ok) return finding;

    // Poisoned again, so that only the timed calls can have written what the second check sees.
    stage_->load(dataset_);
    const bool is_in_place = !workload_->operation->traits().in_place.empty();
    const auto before_sample = [&] {
      watch(algorithm);
      if (is_in_place) stage_->load(dataset_);
    };
    // On the host no graph stands in for the warm clock's calls, and each gets its own time to answer.
    const auto watched = [&] {
      if (clock_ == Clock::Warm) watch(algorithm);
      enqueue();
    };
    const auto timing = time_work(
        *backend_, clock_, {watched, !declaration_.synchronizes && declaration_.uses_stream, before_sample},
        max_samples_);
    if (!timing) return Finding{Fault::NotCapturable, "the call cannot be captured in a CUDA graph"};
    row.timing = *timing;
    if (is_in_place && clock_ == Clock::Warm) {
      // The graph's later calls worked on the results of the earlier ones.
      stage_->load(dataset_);
      enqueue();
    }
    return verify();
  }

  Server* server_;
  Backend* backend_;
  const Implementation* implementation_;
  const ParsedWorkload* workload_;
  const Problem* problem_;
  Declaration declaration_;
  std::optional<std::string> exclusion_;
  CallLayout layout_;
  Clock clock_;
  std::int64_t max_samples_;
  std::unique_ptr<Stage> stage_;
  Dataset dataset_;
  std::int64_t elements_ = 0;
};

const Floor& floor_of(Backend& backend, Clock clock) {
  static std::map<Clock, Floor> floors;
  if (!floors.contains(clock)) floors[clock] = measure_floor(backend, clock);
  return floors[clock];
}

void serve_measure(Server& server, const Json& request) {
  const auto listed = request["workload"].get<Workload>();
  const Floor& floor = floor_of(*server.context(0).backend, listed.clock);
  const ParsedWorkload workload = parse_workload(listed);
  const Problem problem = valid_problem(workload);
  std::map<std::size_t, Bench> benches;
  for (const Turn& turn : request["turns"].get<std::vector<Turn>>()) {
    const Implementation& implementation = server.implementations()[turn.implementation];
    Bench& bench = benches
                       .try_emplace(turn.implementation, server, implementation, workload, problem,
                                    listed.clock, request["max_samples"])
                       .first->second;
    server.send_result(bench.measure(turn, floor));
    if (server.is_spent()) return;
  }
}

void serve_plan(Server& server, const Json& request) {
  ParsedWorkload workload = parse_workload(request["workload"].get<Workload>());
  if (const auto multiprocessors = request["multiprocessors"].get<std::int64_t>(); multiprocessors > 0)
    workload.setup.policy.try_emplace("multiprocessors", multiprocessors);
  for (const Turn& turn : request["turns"].get<std::vector<Turn>>()) {
    const Implementation& implementation = server.implementations()[turn.implementation];
    const Operation& operation = *workload.operation;
    const CallLayout layout =
        outline(workload, parse_declaration(operation, implementation.declaration(operation.name())));
    server.context(0).watch(turn.algorithm);
    const Reply reply = implementation.plan(layout.call(turn.algorithm));
    server.context(0).watch({});
    Measurement row = planned_row(layout, reply);
    if (reply.result != LOCKSTEP_OK && reply.result != LOCKSTEP_UNSUPPORTED) row.status = RowStatus::Error;
    server.send_result(row);
  }
}

}  // namespace

std::map<std::string, Server::Handler> benchmark_handlers() {
  return {{"measure", serve_measure}, {"plan", serve_plan}};
}

}  // namespace lockstep::benchmarks
