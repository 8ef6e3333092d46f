// The worker's side of measure.h.
#include "benchmarks/audit.h"
#include "benchmarks/measure_messages.h"
#include "harness/support/errors.h"

namespace lockstep::benchmarks {
namespace {

using namespace harness;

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

const Floor& floor_of(Backend& backend, Clock clock) {
  static std::map<Clock, Floor> floors;
  if (!floors.contains(clock)) floors[clock] = measure_floor(backend, clock);
  return floors[clock];
}

Timing verify_and_time(Trial& trial, Rig& rig, const Effort& effort) {
  Pace pace{effort.max_samples};
  if (rig.implementation().name() == kBaselineName || effort.scrutiny == Scrutiny::Compiling) {
    trial.call_unjudged();
    pace.warms_up = true;
    const Timing timing =
        effort.scrutiny == Scrutiny::Compiling ? Timing{} : take_samples(trial.sampler(), pace);
    trial.forget();
    return timing;
  }
  Dataset& data = rig.data();
  // Our kernels keep nothing between calls, and a second reference would double the time of their sweeps.
  if (effort.scrutiny == Scrutiny::Full && rig.implementation().name() != "lockstep")
    return audit(trial, rig, effort.max_samples);

  const double first_seconds = trial.time_call(data);
  if (rig.clock() == Clock::Cold) pace.first_seconds = first_seconds;
  if (effort.scrutiny == Scrutiny::Full) trial.require_right(data);
  // Poisoned again, so that only the timed calls can have written what the second check sees.
  trial.load(data);
  const Timing timing = take_samples(trial.sampler(), pace);
  if (timing.median_us >= effort.to_beat_us) {
    trial.forget();
    return timing;
  }
  if (rig.reuses_its_results()) trial.call_calmly(data);
  trial.require_right(data);
  return timing;
}

Measurement measure_turn(Server& server, Rig& rig, const Turn& turn, const Effort& effort,
                         const Floor& floor) {
  const Watch watch = server.context(rig.elements(), rig.declaration().compiles).watch;
  watch(turn.algorithm);
  const Reply plan = rig.plan(turn.algorithm);
  Measurement row = planned_row(rig.layout(), plan);
  row.floor_us = floor.microseconds(rig.moved_bytes());
  if (row.status == RowStatus::Unsupported) return row;

  std::optional<Finding> finding;
  try {
    if (plan.result != LOCKSTEP_OK) throw Faulted(refusal_finding(plan));
    watch({});
    Trial trial(rig, turn.algorithm, plan.workspace_bytes, watch);
    row.timing = verify_and_time(trial, rig, effort);
    if (effort.scrutiny == Scrutiny::Full && rig.implementation().name() != kBaselineName)
      row.message = doubt_about(row.timing, rig, floor);
    if (turn.by_wall_too && rig.clock() == Clock::Cold && rig.is_on_gpu()) {
      row.wall_us = take_samples(trial.sampler(Clock::Wall), {effort.max_samples}).median_us;
      trial.forget();
    }
  } catch (const Declined& declined) {
    row.status = RowStatus::Unsupported;
    row.message = declined.what();
  } catch (const Trick& trick) {
    row.status = RowStatus::Wrong;
    row.message = trick.what();
    // Its threads or streams may still be at work on the buffers.
    server.note(Fault::DeviceFault);
  } catch (const Faulted& faulted) {
    finding = faulted.finding();
  } catch (const DeviceFault& fault) {
    finding = {Fault::DeviceFault, fault.what()};
  } catch (const BadInput& error) {
    row.status = RowStatus::Error;
    row.message = error.what();
  }
  if (finding) {
    record(row, *finding);
    server.note(finding->fault);
  }
  return row;
}

/// A workload's problem, and its rig for each implementation.
struct Loaded {
  std::optional<WorkloadData> data;
  std::map<std::size_t, Rig> rigs;
};

/// A search comes back to each workload many times. They are kept for as long as they fit.
class Shelf {
 public:
  Loaded& place_for(const Workload& workload) {
    if (bytes() > memory_bytes() / kCopies && !kept_.contains(workload.name)) kept_.erase(latest_);
    latest_ = workload.name;
    return kept_[workload.name];
  }

  /// Returns whether there were any.
  bool drop_others() {
    return std::erase_if(kept_, [&](const auto& entry) { return entry.first != latest_; }) > 0;
  }
  void clear() { kept_.clear(); }

 private:
  /// With the reference's results in float64, and room left for the judge.
  static constexpr double kCopies = 24;

  [[nodiscard]] double bytes() const {
    double total = 0;
    for (const auto& [name, loaded] : kept_) {
      for (const auto& [implementation, rig] : loaded.rigs)
        total += static_cast<double>(rig.layout().bytes());
    }
    return total;
  }

  std::map<std::string, Loaded> kept_;
  std::string latest_;
};

void serve_measure(Server& server, const Json& request) {
  // It is never destroyed, since its buffers would outlive their backend.
  static Shelf& shelf = *new Shelf;
  const auto workload = request["workload"].get<Workload>();
  const auto effort = request["effort"].get<Effort>();
  Backend& backend = *server.context(0).backend;
  // Many workers compile at once, and the floor's buffers are large.
  const Floor floor =
      effort.scrutiny == Scrutiny::Compiling ? Floor{0, 1} : floor_of(backend, workload.clock);
  const bool is_kept = effort.scrutiny != Scrutiny::Full;
  if (!is_kept) shelf.clear();

  Loaded for_now;
  Loaded& loaded = is_kept ? shelf.place_for(workload) : for_now;
  if (!loaded.data) loaded.data.emplace(workload);
  for (const Turn& turn : request["turns"].get<std::vector<Turn>>()) {
    const Implementation& implementation = server.implementations()[turn.implementation];
    Rig& rig =
        loaded.rigs.try_emplace(turn.implementation, backend, implementation, *loaded.data).first->second;
    Measurement row = measure_turn(server, rig, turn, effort, floor);
    // The device may have had no room beside the others.
    if (row.status == RowStatus::Error && !row.is_finding() && shelf.drop_others())
      row = measure_turn(server, rig, turn, effort, floor);
    server.send_result(row);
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
