#include "python/native/torch_kernels.h"

#include <nanobind/stl/string.h>

#include <algorithm>
#include <array>
#include <bit>
#include <lockstep/plugin.hpp>
#include <optional>
#include <stdexcept>
#include <utility>

#include "harness/tensor/tensor.h"
#include "python/native/arrays.h"
#include "python/native/kernel_call.h"
#include "python/native/torch_interface.h"

namespace lockstep::python {
namespace {

using harness::Shape;
using harness::TensorType;
using Inputs = std::span<const lockstep_tensor>;
/// The attributes in the order of the schema. A list comes last, and runs to the end.
using Numbers = std::span<const std::int64_t>;
using Outputs = std::vector<TensorType>;

// These mirror _outputs.py. Bad input need only get some shapes here: the kernels reject it before any is
// allocated.

Shape extents_of(const lockstep_tensor& tensor, int first_axis = 0) {
  return {tensor.shape + std::min(first_axis, tensor.rank), tensor.shape + tensor.rank};
}

DType element_of(const lockstep_tensor& tensor) {
  return static_cast<DType>(tensor.dtype);
}

DType index_type(std::int64_t code) {
  if (!is_index(static_cast<DType>(code)))
    throw std::invalid_argument("index_dtype must be that of int32 or int64");
  return static_cast<DType>(code);
}

std::size_t axis_of(const lockstep_tensor& tensor, std::int64_t axis) {
  if (axis < 0 || axis >= tensor.rank) throw std::invalid_argument("the axis is out of range");
  return static_cast<std::size_t>(axis);
}

TensorType slices_of(std::int64_t count, const lockstep_tensor& data, const lockstep_tensor& ids) {
  Shape shape = extents_of(data, ids.rank);
  shape.insert(shape.begin(), std::max<std::int64_t>(count, 0));
  return {element_of(data), shape};
}

Outputs winners_of(const lockstep_tensor& data, Shape leading, Numbers numbers) {
  leading.push_back(std::max<std::int64_t>(numbers[0], 0));
  Outputs outputs{{element_of(data), leading}, {index_type(numbers[3]), leading}};
  if (numbers[4] == 0) outputs[0].shape.back() = 0;
  return outputs;
}

Outputs topk_outputs(Inputs inputs, Numbers numbers) {
  return winners_of(inputs[0], Shape(inputs[0].shape, inputs[0].shape + std::max(inputs[0].rank - 1, 0)),
                    numbers);
}

Outputs segmented_topk_outputs(Inputs inputs, Numbers numbers) {
  const lockstep_tensor& offsets = inputs[1];
  const std::int64_t segments = offsets.rank == 0 ? 0 : offsets.shape[0] - (offsets.rank == 1 ? 1 : 0);
  return winners_of(inputs[0], {std::max<std::int64_t>(segments, 0)}, numbers);
}

Outputs searchsorted_outputs(Inputs inputs, Numbers numbers) {
  return {{index_type(numbers[1]), extents_of(inputs[1])}};
}

Outputs bucketize_outputs(Inputs inputs, Numbers /*numbers*/) {
  if (element_of(inputs[1]) != DType::Float32) throw std::invalid_argument("the boundaries must be float32");
  return {{DType::Int32, extents_of(inputs[0])}};
}

Outputs concat_outputs(Inputs inputs, Numbers numbers) {
  const std::size_t axis = axis_of(inputs[0], numbers[0]);
  Shape shape = extents_of(inputs[0]);
  for (const lockstep_tensor& part : inputs.subspan(1))
    shape[axis] += numbers[0] < part.rank ? part.shape[axis] : 0;
  return {{element_of(inputs[0]), shape}};
}

Outputs split_v_outputs(Inputs inputs, Numbers numbers) {
  const std::size_t axis = axis_of(inputs[0], numbers[0]);
  const std::int64_t extent = inputs[0].shape[axis];
  const Numbers sizes = numbers.subspan(1);
  std::int64_t rest = extent;
  for (const std::int64_t size : sizes) rest -= std::clamp<std::int64_t>(size, 0, rest);
  Outputs parts(sizes.size(), {element_of(inputs[0]), extents_of(inputs[0])});
  for (std::size_t i = 0; i < sizes.size(); ++i)
    parts[i].shape[axis] = sizes[i] == -1 ? rest : std::clamp<std::int64_t>(sizes[i], 0, extent);
  return parts;
}

Outputs dynamic_stitch_outputs(Inputs inputs, Numbers numbers) {
  if (inputs.size() % 2 != 0)
    throw std::invalid_argument("there must be as many data tensors as index tensors");
  const lockstep_tensor& data = inputs[inputs.size() / 2];
  if (numbers[2] == 0) return {slices_of(numbers[0], data, inputs[0])};
  std::int64_t indices = 0;
  for (const lockstep_tensor& each : inputs.first(inputs.size() / 2)) indices += plugin::Tensor(each).size();
  return {slices_of(indices, data, inputs[0]), {DType::Int64, {}}};
}

Outputs dynamic_partition_outputs(Inputs inputs, Numbers numbers) {
  return {slices_of(harness::product(extents_of(inputs[1])), inputs[0], inputs[1]),
          {DType::Int64, {std::clamp<std::int64_t>(numbers[0], 0, INT32_MAX) + 1}}};
}

Outputs where_outputs(Inputs inputs, Numbers numbers) {
  return {{DType::Int64, {std::max<std::int64_t>(numbers[0], 0), inputs[0].rank}}, {DType::Int64, {}}};
}

struct Argument {
  std::string_view type;
  const char* name;
};

struct Operator {
  const char* op;
  std::size_t least_inputs;
  std::vector<Argument> attributes;
  Outputs (*outputs)(Inputs, Numbers);
};

const std::vector<Argument> kSelecting{
    {"SymInt", "k"}, {"bool", "largest"}, {"bool", "sorted"}, {"int", "index_dtype"}, {"bool", "values"}};

const std::array<Operator, 9> kOperators{{
    {"topk", 1, kSelecting, topk_outputs},
    {"segmented_topk", 2, kSelecting, segmented_topk_outputs},
    {"searchsorted", 2, {{"bool", "side"}, {"int", "index_dtype"}}, searchsorted_outputs},
    {"bucketize", 2, {}, bucketize_outputs},
    {"concat", 1, {{"int", "axis"}}, concat_outputs},
    {"split_v", 1, {{"int", "axis"}, {"SymInt[]", "size_splits"}}, split_v_outputs},
    // `guesses` takes the number of indices in place of `rows`, and adds the highest index as an output.
    {"dynamic_stitch",
     2,
     {{"SymInt", "rows"}, {"bool", "unique"}, {"bool", "guesses"}},
     dynamic_stitch_outputs},
    {"dynamic_partition", 2, {{"SymInt", "num_partitions"}}, dynamic_partition_outputs},
    // The kernel leaves coordinates past the count as they were. `pads` sets them to -1 first.
    {"where", 1, {{"SymInt", "capacity"}, {"bool", "pads"}}, where_outputs},
}};

/// An operator's inputs, as the kernels can read them.
class Given {
 public:
  Given(const Operator& self, std::size_t count) : first_may_have_gaps_(self.outputs == topk_outputs) {
    if (count < self.least_inputs) throw std::invalid_argument(std::string(self.op) + ": too few tensors");
    inputs_.reserve(count);
  }

  void add(torch::Tensor tensor) {
    note_device(tensor.gpu());
    inputs_.push_back(tensor.readable(takes_gaps()));
    owned_.push_back(std::move(tensor));
  }

  /// Quicker than making a handle, which is most of the time of a call with many parts. Returns false where
  /// only a handle will do. The object must outlive the call.
  bool try_borrowing(nb::handle object) {
    const auto array = borrow_array(object);
    if (!array) return false;
    const bool on_gpu = array->device.device_type == nb::device::cuda::value;
    if (!on_gpu && array->device.device_type != nb::device::cpu::value) return false;
    lockstep_tensor tensor = as_tensor(*array);
    if (!torch::takes_in_place(tensor, array->strides, takes_gaps())) return false;
    note_device(on_gpu ? array->device.device_id : kHost);
    inputs_.push_back(tensor);
    return true;
  }

  [[nodiscard]] std::span<lockstep_tensor> inputs() { return inputs_; }
  [[nodiscard]] int gpu() const { return gpu_; }

 private:
  [[nodiscard]] bool takes_gaps() const { return first_may_have_gaps_ && inputs_.empty(); }

  void note_device(int gpu) {
    if (!inputs_.empty() && gpu != gpu_) throw std::invalid_argument("the arrays lie on different devices");
    gpu_ = gpu;
  }

  bool first_may_have_gaps_;
  int gpu_ = kHost;
  std::vector<lockstep_tensor> inputs_;
  std::vector<torch::Tensor> owned_;
};

std::vector<torch::Tensor> run_operator(const Operator& self, Given& given, Numbers numbers, bool validates,
                                        std::string algorithm) {
  const int gpu = given.gpu();
  KernelCall call(self.op, std::move(algorithm), gpu, validates);
  for (std::size_t i = 0; i < self.attributes.size(); ++i) {
    const auto& [type, name] = self.attributes[i];
    call.add_attribute(name, numbers.subspan(i, type.ends_with("[]") ? std::dynamic_extent : 1));
  }

  const Outputs types = self.outputs(given.inputs(), numbers);
  std::vector<lockstep_tensor> outputs;
  outputs.reserve(types.size());
  for (const TensorType& type : types) {
    outputs.push_back({nullptr, static_cast<std::int32_t>(type.dtype),
                       static_cast<std::int32_t>(type.shape.size()), type.shape.data(), type.cols()});
  }
  const auto bytes = static_cast<std::int64_t>(call.plan(given.inputs(), outputs));

  std::vector<torch::Tensor> results;
  results.reserve(types.size());
  for (std::size_t i = 0; i < types.size(); ++i)
    outputs[i].data = results.emplace_back(types[i].dtype, types[i].shape, gpu).data();
  if (self.outputs == where_outputs && numbers[1] != 0) results[0].fill(-1);
  std::optional<torch::Tensor> workspace;
  if (bytes > 0) workspace.emplace(DType::UInt8, std::array{bytes}, gpu);
  call.run(workspace ? workspace->data() : nullptr, torch::current_stream(gpu));
  return results;
}

/// Only the lowest byte of a flag is set.
bool is_set(torch::Value flag) {
  return (flag & 0xFF) != 0;
}

bool is_true(nb::handle object) {
  return static_cast<bool>(nb::bool_(object));
}

void run_on_stack(const Operator& self, torch::Value* stack) {
  const torch::Value* next = stack;
  std::vector<torch::Tensor> tensors = torch::take_tensors(*next++);
  std::vector<std::int64_t> numbers;
  for (const Argument& attribute : self.attributes) {
    const torch::Value value = *next++;
    if (attribute.type.ends_with("[]")) {
      std::ranges::copy(torch::take_integers(value), std::back_inserter(numbers));
    } else {
      numbers.push_back(attribute.type == "bool" ? std::int64_t{is_set(value)}
                                                 : static_cast<std::int64_t>(value));
    }
  }
  std::string algorithm = torch::take_string(next[1]);
  Given given(self, tensors.size());
  for (torch::Tensor& tensor : tensors) given.add(std::move(tensor));
  stack[0] = torch::list_of(run_operator(self, given, numbers, is_set(next[0]), std::move(algorithm)));
}

/// PyTorch passes a kernel no context, so each needs a function of its own.
template <std::size_t Index>
void boxed(torch::Value* stack, std::uint64_t /*arguments*/, std::uint64_t /*results*/) {
  run_on_stack(kOperators[Index], stack);
}

}  // namespace

std::map<std::string, std::string> torch_schemas() {
  std::map<std::string, std::string> schemas;
  for (const Operator& each : kOperators) {
    std::string& schema = schemas[each.op] = "(Tensor[] inputs, ";
    for (const auto& [type, name] : each.attributes) schema += std::string(type) + " " + name + ", ";
    schema += "bool validate, str algorithm) -> Tensor[]";
  }
  return schemas;
}

nanobind::list run_torch_kernel(std::string_view op, const nb::list& inputs, const nb::tuple& attributes,
                                nb::handle make_handle) {
  const auto* self = std::ranges::find(kOperators, op, &Operator::op);
  if (self == kOperators.end() || attributes.size() != self->attributes.size() + 2)
    throw std::invalid_argument("no operator takes these arguments");

  std::vector<std::int64_t> numbers;
  numbers.reserve(attributes.size());
  for (std::size_t i = 0; i < self->attributes.size(); ++i) {
    const std::string_view type = self->attributes[i].type;
    if (type.ends_with("[]")) {
      for (const nb::handle item : attributes[i]) numbers.push_back(nb::cast<std::int64_t>(item));
    } else {
      numbers.push_back(type == "bool" ? std::int64_t{is_true(attributes[i])}
                                       : nb::cast<std::int64_t>(attributes[i]));
    }
  }
  const bool validates = is_true(attributes[attributes.size() - 2]);
  auto algorithm = nb::cast<std::string>(attributes[attributes.size() - 1]);
  Given given(*self, inputs.size());
  for (const nb::handle each : inputs) {
    if (!given.try_borrowing(each))
      given.add(torch::Tensor(std::bit_cast<torch::Value>(nb::cast<nb::capsule>(make_handle(each)).data())));
  }
  std::vector<torch::Tensor> tensors;
  {
    const nb::gil_scoped_release unlocked;
    tensors = run_operator(*self, given, numbers, validates, std::move(algorithm));
  }
  nb::list results;
  for (torch::Tensor& tensor : tensors) results.append(nb::capsule(std::bit_cast<void*>(tensor.release())));
  return results;
}

void implement_torch_kernels() {
  []<std::size_t... Index>(std::index_sequence<Index...>) {
    (torch::implement(std::string(kOperators[Index].op) + "_kernel", boxed<Index>), ...);
  }(std::make_index_sequence<std::tuple_size_v<decltype(kOperators)>>());
}

}  // namespace lockstep::python
