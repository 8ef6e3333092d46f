// The lines of JSON between a command and its worker. Both ends are the same program, so this is no public
// format.
//
// The command sends WorkerOptions, and the worker greets it with its device and implementations. To each
// request the worker then answers with any number of {"result"}, and one of {"done"},
// {"bad_input"} and {"machine_failure"}. {"last_words"} is a finding that stands if the tested code then ends
// the process.
#pragma once

#include "harness/support/json.h"
#include "harness/worker/worker.h"

/// As the library's own macro, but for ordered JSON.
#define LOCKSTEP_JSON_MEMBERS(Type, ...)                                                  \
  inline void to_json(Json& nlohmann_json_j, const Type& nlohmann_json_t) {               \
    NLOHMANN_JSON_EXPAND(NLOHMANN_JSON_PASTE(NLOHMANN_JSON_TO, __VA_ARGS__))              \
  }                                                                                       \
  inline void from_json(const Json& nlohmann_json_j,                                      \
                        Type& nlohmann_json_t) { /* NOLINT(bugprone-macro-parentheses) */ \
    NLOHMANN_JSON_EXPAND(NLOHMANN_JSON_PASTE(NLOHMANN_JSON_FROM, __VA_ARGS__))            \
  }

namespace lockstep::harness {

LOCKSTEP_JSON_MEMBERS(WorkerOptions, backend, implementations, sanitizer, timeout, policy, nvcc_flags)
LOCKSTEP_JSON_MEMBERS(DeviceInfo, backend, name, driver, toolkit, l2_bytes, max_shared_bytes)
LOCKSTEP_JSON_MEMBERS(ImplementationInfo, name, algorithms, declarations)
LOCKSTEP_JSON_MEMBERS(Finding, fault, detail, algorithm, chosen, call)

inline void to_json(Json& json, const Verdict& verdict) {
  json = {{"run", verdict.algorithms_run},
          {"unsupported", verdict.unsupported},
          {"dtype", verdict.dtype},
          {"seconds", verdict.seconds},
          {"compile_seconds", verdict.compile_seconds},
          {"has_work", verdict.has_work},
          {"has_workspace", verdict.has_workspace}};
  if (verdict.finding) json["finding"] = *verdict.finding;
}

inline void from_json(const Json& json, Verdict& verdict) {
  json["run"].get_to(verdict.algorithms_run);
  json["unsupported"].get_to(verdict.unsupported);
  json["dtype"].get_to(verdict.dtype);
  json["seconds"].get_to(verdict.seconds);
  json["compile_seconds"].get_to(verdict.compile_seconds);
  json["has_work"].get_to(verdict.has_work);
  json["has_workspace"].get_to(verdict.has_workspace);
  if (json.contains("finding")) verdict.finding = json["finding"].get<Finding>();
}

}  // namespace lockstep::harness
