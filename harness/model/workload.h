// A shape to time, and the files and suites that list them.
#pragma once

#include <lockstep/names.h>

#include <array>
#include <functional>
#include <istream>
#include <map>
#include <string>
#include <vector>

#include "harness/model/call_layout.h"
#include "harness/model/operation.h"

namespace lockstep::harness {

struct CsvRow;

/// What a sample is: one call after L2 was emptied, a share of many calls in one CUDA graph, or a share of
/// the host's time for many calls.
enum class Clock { Cold, Warm, Wall };

/// In any letter case, and `fallback` for empty text. Throws BadInput.
Clock parse_clock(std::string_view text, Clock fallback = Clock::Cold);

struct Workload {
  std::string name;
  std::string op;
  std::string dtype;
  std::string params;
  std::string suite = {};
  /// The word of `params` along which a sweep steps. Workloads that differ in it alone make a line.
  std::string axis = {};
  /// If not empty, the one algorithm that the workload is meant for.
  std::string only_algorithm = {};
  Clock clock = Clock::Cold;
  /// For each input that is not generated, by its position: the file that holds it.
  std::map<std::size_t, std::string> files = {};
};

/// The same for two workloads of one problem on one clock, whatever their names and the order and case of
/// their words.
std::string problem_key(const Workload& workload);

/// A workload whose words have been checked.
struct ParsedWorkload {
  const Operation* operation = nullptr;
  ProblemMaker make_problem;
  Setup setup;
};

/// Quick, whatever the size. Throws BadInput.
ParsedWorkload parse_workload(const Workload& workload);

/// The workload as a call without data, for planning. Throws BadInput.
CallLayout outline(const ParsedWorkload& workload, const Declaration& declaration = {});

/// `clock` is for the workloads that name none, and `amend` reads any further columns. Throws BadInput that
/// names the file, the line and the cause.
std::vector<Workload> read_workloads(const std::istream& stream, const std::string& name,
                                     Clock clock = Clock::Cold,
                                     const std::function<void(Workload&, const CsvRow&)>& amend = {});

/// What read_workloads reads.
std::string csv_text(const std::vector<Workload>& workloads);

}  // namespace lockstep::harness

template <>
struct lockstep::Names<lockstep::harness::Clock> {
  static constexpr std::array kAll{"cold", "warm", "wall"};
};
