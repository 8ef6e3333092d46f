#include "harness/model/call_layout.h"

#include <algorithm>
#include <bit>

namespace lockstep::harness {
namespace {

IntegerList as_integers(const AttributeSpec& spec, const AttributeValue& value) {
  switch (spec.kind) {
    case AttributeKind::Integer:
      return {std::get<std::int64_t>(value)};
    case AttributeKind::Float:
      return {std::bit_cast<std::int64_t>(std::get<double>(value))};
    case AttributeKind::Flag:
      return {std::get<bool>(value) ? 1 : 0};
    case AttributeKind::DType:
      return {static_cast<std::int64_t>(std::get<DType>(value))};
    case AttributeKind::Choice:
      return {std::ranges::find(spec.choices, std::get<std::string>(value)) - spec.choices.begin()};
    default:
      return std::get<IntegerList>(value);
  }
}

std::vector<lockstep_tensor> as_plugin_tensors(const std::vector<TensorType>& types) {
  std::vector<lockstep_tensor> tensors;
  tensors.reserve(types.size());
  for (const TensorType& type : types) {
    tensors.push_back({nullptr, static_cast<std::int32_t>(type.dtype),
                       static_cast<std::int32_t>(type.shape.size()), type.shape.data(), type.cols()});
  }
  return tensors;
}

}  // namespace

std::vector<Tensor> device_inputs(const Operation& operation, const Problem& problem) {
  std::vector<Tensor> tensors = problem.inputs;
  for (const AttributeSpec& spec : operation.attributes()) {
    if (spec.kind != AttributeKind::FloatList) continue;
    const auto& list = problem.attrs.get<FloatList>(spec.name);
    std::ranges::copy(list, tensors.emplace_back(DType::Float32, Shape{std::ssize(list)}).data<float>());
  }
  return tensors;
}

CallLayout::CallLayout(const Operation& operation, const Problem& problem, const Setup& setup,
                       const Declaration& declaration)
    : operation_(&operation),
      row_padding_(operation.traits().row_stride ? setup.row_padding : 0),
      input_layouts_(setup.input_layouts),
      output_layouts_(setup.output_layouts),
      output_types_(operation.output_types(problem)) {
  for (const Tensor& input : device_inputs(operation, problem)) input_types_.push_back(input.type());
  if (const auto output = operation.traits().index_output; output && declaration.index_type)
    output_types_[*output].dtype = *declaration.index_type;
  inputs_ = as_plugin_tensors(input_types_);
  outputs_ = as_plugin_tensors(output_types_);
  if (row_padding_ != 0) inputs_[0].row_stride += row_padding_;
  if (!input_layouts_.empty() || !output_layouts_.empty()) {
    input_layouts_.resize(problem.inputs.size(), Layout::Dense);
    for (const auto& [output, input] : operation.traits().in_place)
      input_layouts_[input] = layout_at(output_layouts_, output);
    const auto state = [&](lockstep_tensor& tensor, const Strided& places) {
      strides_.push_back(hold({}, places.strides()).values);
      if (tensor.rank > 1) tensor.row_stride = places.strides()[tensor.rank - 2];
    };
    for (std::size_t i = 0; i < inputs_.size(); ++i) state(inputs_[i], input_places(i));
    for (std::size_t i = 0; i < outputs_.size(); ++i) state(outputs_[i], output_places(i));
  }

  for (const AttributeSpec& spec : operation.attributes()) {
    if (spec.kind == AttributeKind::FloatList || !problem.attrs.contains(spec.name)) continue;
    attributes_.push_back(hold(spec.name, as_integers(spec, problem.attrs.at(spec.name))));
  }
  for (const auto& [name, value] : setup.policy) tuning_.push_back(hold(name, {value}));
}

Strided CallLayout::input_places(std::size_t input) const {
  return {input_types_[input], layout_at(input_layouts_, input), input == 0 ? row_padding_ : 0};
}

Strided CallLayout::output_places(std::size_t output) const {
  return {output_types_[output], layout_at(output_layouts_, output)};
}

lockstep_attribute CallLayout::hold(const std::string& name, IntegerList values) {
  const auto& [held_name, held_values] = held_.emplace_back(name, std::move(values));
  return {held_name.c_str(), held_values.data(), held_values.size()};
}

std::int64_t CallLayout::bytes() const {
  std::size_t total = 0;
  for (const auto* types : {&input_types_, &output_types_}) {
    for (const TensorType& type : *types) total += type.bytes();
  }
  return static_cast<std::int64_t>(total);
}

lockstep_call CallLayout::call(const std::string& algorithm) const {
  return {.op = operation_->name().c_str(),
          .algorithm = algorithm.c_str(),
          .inputs = inputs_.data(),
          .input_count = inputs_.size(),
          .outputs = outputs_.data(),
          .output_count = outputs_.size(),
          .attributes = attributes_.data(),
          .attribute_count = attributes_.size(),
          .tuning = tuning_.data(),
          .tuning_count = tuning_.size(),
          .workspace = nullptr,
          .workspace_bytes = 0,
          .device_status = nullptr,
          .stream = nullptr,
          .input_strides = strides_.empty() ? nullptr : strides_.data(),
          .output_strides = strides_.empty() ? nullptr : strides_.data() + inputs_.size()};
}

}  // namespace lockstep::harness
