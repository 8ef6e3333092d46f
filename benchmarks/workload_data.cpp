#include "benchmarks/workload_data.h"

#include <algorithm>
#include <sstream>

#include "harness/declared/definition.h"
#include "harness/declared/signature.h"
#include "harness/model/registry.h"
#include "harness/support/csv.h"
#include "harness/support/files.h"
#include "harness/support/text.h"
#include "harness/tensor/npy.h"
#include "harness/tensor/safetensors.h"

namespace lockstep::benchmarks {
namespace {

using namespace harness;

/// "x.npy", "model.safetensors" or "model.safetensors:NAME".
class TensorFile {
 public:
  explicit TensorFile(const std::string& source) : path_(source) {
    constexpr std::string_view kEnding = ".safetensors";
    if (const std::size_t at = source.rfind(std::string(kEnding) + ":"); at != std::string::npos) {
      path_ = source.substr(0, at + kEnding.size());
      tensor_ = source.substr(path_.size() + 1);
    }
    is_npy_ = !path_.ends_with(kEnding);
  }

  [[nodiscard]] TensorType type(std::optional<DType> stated) const {
    return is_npy_ ? read_npy_type(path_, stated) : read_safetensor_type(path_, tensor_);
  }
  [[nodiscard]] Tensor read(DType stated) const {
    return is_npy_ ? read_npy(path_, stated) : read_safetensor(path_, tensor_);
  }

 private:
  std::string path_;
  std::string tensor_;
  bool is_npy_ = true;
};

void add_word(Workload& workload, const std::string& key, const std::string& value) {
  if (Params(workload.params).take(key) != nullptr) return;
  workload.params += fmt::format("{}{}={}", workload.params.empty() ? "" : " ", key, value);
}

/// Leading axes fold into one, so that [batch, sequence, hidden] serves as [rows, cols].
Shape with_rank(Shape shape, std::size_t rank) {
  if (shape.size() < rank) shape.insert(shape.begin(), rank - shape.size(), 1);
  while (shape.size() > std::max<std::size_t>(rank, 1)) {
    shape[1] *= shape[0];
    shape.erase(shape.begin());
  }
  return shape;
}

void derive_words(Workload& workload, const Operation& operation, std::size_t input) {
  const Signature* signature = operation.signature();
  const TensorPattern* pattern = signature != nullptr ? &signature->inputs[input] : nullptr;
  const bool has_the_dtype = pattern == nullptr || signature->dtype_variables.empty()
                                 ? input == 0
                                 : pattern->dtype_variable == signature->dtype_variables.front();
  std::optional<DType> stated;
  if (has_the_dtype && !workload.dtype.empty()) stated = parse_dtype(workload.dtype);
  if (pattern != nullptr && pattern->dtype_variable.empty()) stated = pattern->dtype;

  const TensorType type = TensorFile(workload.files.at(input)).type(stated);
  if (has_the_dtype && workload.dtype.empty()) workload.dtype = name_of(type.dtype);
  if (pattern == nullptr) {
    if (input > 0 || operation.traits().sizes != std::vector<std::string>{"rows", "cols"}) return;
    add_word(workload, "rows", std::to_string(type.rows()));
    add_word(workload, "cols", std::to_string(type.cols()));
    return;
  }
  if (!has_the_dtype && !pattern->dtype_variable.empty())
    add_word(workload, pattern->dtype_variable, std::string(name_of(type.dtype)));
  const Shape shape = with_rank(type.shape, pattern->axes.size());
  for (std::size_t axis = 0; axis < pattern->axes.size(); ++axis) {
    if (pattern->axes[axis].is_name())
      add_word(workload, pattern->axes[axis].text(), std::to_string(shape[axis]));
  }
}

/// In lower case. A built-in operation's inputs are numbered.
std::vector<std::string> input_names(const Operation& operation) {
  std::vector<std::string> names;
  for (std::size_t input = 0; input < operation.traits().input_count; ++input) {
    names.push_back(operation.signature() != nullptr ? lower_case(operation.signature()->inputs[input].name)
                                                     : std::to_string(input));
  }
  return names;
}

void find_files(Workload& workload, const CsvRow& row, const std::filesystem::path& folder) {
  constexpr std::string_view kPrefix = "input.";
  const std::vector<std::string> names = input_names(find_operation(workload.op));
  const auto place_of = [&](const std::string& name) {
    std::size_t place = 0;
    while (place < names.size() && names[place] != lower_case(name) && std::to_string(place) != name) ++place;
    return place;
  };
  if (const std::string all = row.text("inputs"); !all.empty()) {
    const std::string path = folder / all;
    if (!path.ends_with(".safetensors") || names.size() == 1) workload.files[0] = path;
    for (const std::string& tensor :
         path.ends_with(".safetensors") ? safetensors_names(path) : std::vector<std::string>{}) {
      if (place_of(tensor) < names.size())
        workload.files[place_of(tensor)] = fmt::format("{}:{}", path, tensor);
    }
    if (workload.files.empty())
      throw BadInput("{} has no tensor that is named after an input: {}", path, fmt::join(names, ", "));
  }
  for (const auto& [column, text] : row) {
    if (!column.starts_with(kPrefix) || row.text(column).empty()) continue;
    const std::size_t input = place_of(column.substr(kPrefix.size()));
    if (input == names.size())
      throw BadInput("{} names no input of {}, which has {}", printable(column), workload.op,
                     fmt::join(names, ", "));
    workload.files[input] = folder / text;
  }
}

void check_fits(const std::string& source, const TensorType& held, const TensorType& due) {
  if (held.dtype == due.dtype && held.size() == due.size() &&
      (due.shape.empty() || with_rank(held.shape, due.shape.size()) == due.shape))
    return;
  throw BadInput("{} holds {}, where dtype and params make {}", source, to_string(held), to_string(due));
}

void take_files(Workload& workload, const CsvRow& row, const std::filesystem::path& folder) {
  find_files(workload, row, folder);
  if (workload.files.empty()) return;
  if (!workload.axis.empty()) throw BadInput("inputs from files have one size, and so can have no axis");
  for (const auto& [input, source] : workload.files)
    derive_words(workload, find_operation(workload.op), input);
  const Problem outline = parse_workload(workload).make_problem(Contents::Outline);
  for (const auto& [input, source] : workload.files) {
    const TensorType& due = outline.inputs.at(input).type();
    check_fits(source, TensorFile(source).type(due.dtype), due);
  }
}

/// A list of floats lies in device memory, and so counts as data.
bool fit_one_call(const Operation& operation, const Problem& a, const Problem& b) {
  const auto same_attribute = [](const auto& x, const auto& y) {
    return x == y || std::holds_alternative<FloatList>(x.second);
  };
  return std::ranges::equal(a.attrs, b.attrs, same_attribute) &&
         std::ranges::equal(a.inputs, b.inputs, {}, &Tensor::type, &Tensor::type) &&
         operation.output_types(a) == operation.output_types(b);
}

}  // namespace

std::vector<Workload> read_workloads_file(const std::string& path, Clock clock) {
  const std::filesystem::path folder = std::filesystem::absolute(path).parent_path();
  return read_workloads(open_for_reading(path), path, clock,
                        [&](Workload& workload, const CsvRow& row) { take_files(workload, row, folder); });
}

WorkloadData::WorkloadData(const Workload& workload)
    : workload_(workload), parsed_(parse_workload(workload)), problem_(parsed_.make_problem(Contents::Data)) {
  for (const auto& [input, source] : workload.files) {
    Tensor& generated = problem_.inputs.at(input);
    const Tensor held = TensorFile(source).read(generated.dtype);
    check_fits(source, held, generated);
    generated = held.view(generated.shape);
  }
  problem_ = operation().complete(std::move(problem_));
  if (const Rejection rejection = operation().rejection(problem_)) throw BadInput("{}", *rejection);
}

Problem WorkloadData::other_problem(std::int64_t number) const {
  // Far from the seeds that people type.
  constexpr std::int64_t kStep = 1'000'003;
  Workload reseeded = workload_;
  reseeded.params = fmt::format(
      "seed={}", (Params(workload_.params).count("seed", 0) + number * kStep) % (std::int64_t{1} << 48));
  std::istringstream words(lower_case(workload_.params));
  for (std::string word; words >> word;) {
    if (!word.starts_with("seed=")) reseeded.params += " " + word;
  }
  const Problem other = operation().complete(parse_workload(reseeded).make_problem(Contents::Data));
  return !operation().rejection(other) && fit_one_call(operation(), problem_, other)
             ? other
             : operation().variation(problem_);
}

}  // namespace lockstep::benchmarks
