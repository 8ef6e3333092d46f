// The command's side of measure.h.
#include "benchmarks/measure.h"

#include <deque>

#include "benchmarks/measure_messages.h"
#include "harness/declared/signature.h"
#include "harness/model/registry.h"
#include "harness/support/errors.h"

namespace lockstep::benchmarks {
namespace {

using namespace harness;

/// Sends `request` with the turns that are left, until each has its row.
void take_turns(Worker& worker, const char* key, Json request, const Workload& workload,
                const std::vector<Turn>& all_turns, const std::function<void(Measurement)>& report) {
  std::deque<Turn> turns(all_turns.begin(), all_turns.end());
  const Signature* signature = find_operation(workload.op).signature();
  const auto finish_turn = [&](Measurement row) {
    row.workload = workload;
    if (signature != nullptr) row.signature = signature->description;
    row.implementation = worker.implementations()[turns.front().implementation].name;
    row.algorithm = turns.front().algorithm;
    row.device = worker.device().name;
    row.driver = worker.device().driver;
    row.toolkit = worker.device().toolkit;
    // A reference need not run on the device, or compile, and that is no fault of the tested code.
    if (row.is_baseline() && row.status != RowStatus::Ok) row.status = RowStatus::Unsupported;
    turns.pop_front();
    report(std::move(row));
  };

  request["workload"] = workload;
  try {
    while (!turns.empty()) {
      request["turns"] = turns;
      const auto fatal = worker.request({{key, request}},
                                        [&](const Json& result) { finish_turn(result.get<Measurement>()); });
      if (!fatal || turns.empty()) continue;
      Measurement row;
      record(row, *fatal);
      finish_turn(row);
    }
  } catch (const BadInput& error) {
    Measurement row;
    row.message = error.what();
    while (!turns.empty()) finish_turn(row);
  }
}

}  // namespace

std::vector<Turn> turns_for(const Worker& worker, const Workload& workload, const std::string& algorithm) {
  std::vector<Turn> turns;
  for (std::size_t i = 0; i < worker.implementations().size(); ++i) {
    const ImplementationInfo& implementation = worker.implementations()[i];
    const bool takes_auto = algorithm.empty() && !implementation.select(workload.op, "auto").empty();
    const std::string wanted = implementation.name == kBaselineName ? "all" : takes_auto ? "auto" : algorithm;
    for (const std::string& name : implementation.select(workload.op, wanted)) {
      if (workload.only_algorithm.empty() || name == workload.only_algorithm) turns.push_back({i, name});
    }
  }
  return turns;
}

void measure(Worker& worker, const Workload& workload, const std::vector<Turn>& turns, const Effort& effort,
             const std::function<void(Measurement)>& report) {
  take_turns(worker, "measure", {{"effort", effort}}, workload, turns, report);
}

void plan(Worker& worker, const Workload& workload, const std::vector<Turn>& turns,
          std::int64_t multiprocessors, const std::function<void(Measurement)>& report) {
  take_turns(worker, "plan", {{"multiprocessors", multiprocessors}}, workload, turns, report);
}

}  // namespace lockstep::benchmarks
