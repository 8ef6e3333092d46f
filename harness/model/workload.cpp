#include "harness/model/workload.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <iterator>
#include <set>
#include <sstream>

#include "harness/model/registry.h"
#include "harness/support/csv.h"
#include "harness/support/errors.h"
#include "harness/support/text.h"

namespace lockstep::harness {
namespace {

/// As the operation spells it, whatever the file's letter case.
std::string operation_name(const std::string& typed) {
  if (operation_named(typed) != nullptr) return typed;
  const auto found = std::ranges::find(all_operations(), lower_case(typed), [](const Operation* operation) {
    return lower_case(operation->name());
  });
  return found != all_operations().end() ? (*found)->name() : typed;
}

}  // namespace

Clock parse_clock(std::string_view text, Clock fallback) {
  if (text.empty()) return fallback;
  if (const auto clock = from_name<Clock>(lower_case(text))) return *clock;
  throw BadInput("clock must be one of {}, not \"{}\"", fmt::join(Names<Clock>::kAll, ", "), printable(text));
}

std::string problem_key(const Workload& workload) {
  std::istringstream stream(lower_case(workload.params));
  const std::set<std::string> words(std::istream_iterator<std::string>(stream), {});
  return fmt::format("{} {} {}\n{}", workload.op, workload.dtype, fmt::join(words, " "),
                     name_of(workload.clock));
}

ParsedWorkload parse_workload(const Workload& workload) {
  const Operation& operation = find_operation(workload.op);
  Params params(workload.params);
  ParsedWorkload parsed{&operation, operation.workload(parse_dtype(workload.dtype), params), {}};
  const std::int64_t misalignment = params.count("misalign", 0);
  if (misalignment > 255) throw BadInput("misalign must be at most 255");
  parsed.setup.input_misalignment = parsed.setup.output_misalignment = {misalignment};
  if (operation.traits().row_stride) parsed.setup.row_padding = params.count("row_padding", 0);
  parsed.setup.policy = params.policy();
  params.check_all_used();
  if (!workload.axis.empty()) within("axis", [&] { Params(workload.params).count(workload.axis); });
  return parsed;
}

CallLayout outline(const ParsedWorkload& workload, const Declaration& declaration) {
  return {*workload.operation, workload.operation->complete(workload.make_problem(Contents::Outline)),
          workload.setup, declaration};
}

std::vector<Workload> read_workloads(const std::istream& stream, const std::string& name, Clock clock,
                                     const std::function<void(Workload&, const CsvRow&)>& amend) {
  std::vector<Workload> workloads;
  std::set<std::string> names;
  read_csv(stream, name, {"name", "op", "dtype", "params"}, [&](const CsvRow& row) {
    Workload workload{.name = row.name("name"),
                      .op = operation_name(row.text("op")),
                      .dtype = lower_case(row.text("dtype")),
                      .params = row.with_points("params"),
                      .axis = lower_case(row.text("axis")),
                      .clock = parse_clock(row.text("clock"), clock)};
    if (workload.name.empty()) throw BadInput("the workload has no name");
    if (!names.insert(workload.name).second)
      throw BadInput("the name \"{}\" appears twice", printable(workload.name));
    if (amend) amend(workload, row);
    parse_workload(workload);
    workloads.push_back(workload);
  });
  if (workloads.empty()) throw BadInput("{}: the file has no workloads", name);
  return workloads;
}

std::string csv_text(const std::vector<Workload>& workloads) {
  std::string text = csv_line({"name", "op", "dtype", "params", "clock"});
  for (const Workload& workload : workloads) {
    text += csv_line(
        {workload.name, workload.op, workload.dtype, workload.params, std::string(name_of(workload.clock))});
  }
  return text;
}

}  // namespace lockstep::harness
