#include "harness/model/workload.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <iterator>
#include <set>
#include <sstream>

#include "harness/model/registry.h"
#include "harness/support/csv.h"
#include "harness/support/errors.h"
#include "harness/support/text.h"

namespace lockstep::harness {

std::string problem_key(const Workload& workload) {
  std::istringstream stream(lower_case(workload.params));
  const std::set<std::string> words(std::istream_iterator<std::string>(stream), {});
  return fmt::format("{} {} {}", workload.op, workload.dtype, fmt::join(words, " "));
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

std::vector<Workload> read_workloads(const std::istream& stream, const std::string& name) {
  std::vector<Workload> workloads;
  std::set<std::string> names;
  read_csv(stream, name, {"name", "op", "dtype", "params"}, [&](const CsvRow& row) {
    const Workload workload{row.at("name"),
                            lower_case(row.at("op")),
                            lower_case(row.at("dtype")),
                            row.at("params"),
                            "",
                            lower_case(row.text("axis"))};
    if (workload.name.empty()) throw BadInput("the workload has no name");
    if (!names.insert(workload.name).second)
      throw BadInput("the name \"{}\" appears twice", printable(workload.name));
    parse_workload(workload);
    workloads.push_back(workload);
  });
  if (workloads.empty()) throw BadInput("{}: the file has no workloads", name);
  return workloads;
}

std::string csv_text(const std::vector<Workload>& workloads) {
  std::string text = csv_line({"name", "op", "dtype", "params"});
  for (const Workload& workload : workloads)
    text += csv_line({workload.name, workload.op, workload.dtype, workload.params});
  return text;
}

}  // namespace lockstep::harness
