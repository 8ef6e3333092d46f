// A problem in the form of the plugin interface.
#pragma once

#include <lockstep/plugin.h>

#include <deque>
#include <string>
#include <vector>

#include "harness/model/operation.h"

namespace lockstep::harness {

/// The tensors that go to the device: the inputs, then any attribute that is a list of floats.
std::vector<Tensor> device_inputs(const Operation& operation, const Problem& problem);

/// Owns all that a lockstep_call points to. Its tensors start without data, as planning wants them.
class CallLayout {
 public:
  CallLayout(const Operation& operation, const Problem& problem, const Setup& setup,
             const Declaration& declaration);
  CallLayout(const CallLayout&) = delete;
  CallLayout& operator=(const CallLayout&) = delete;
  ~CallLayout() = default;

  [[nodiscard]] const std::vector<TensorType>& input_types() const { return input_types_; }
  [[nodiscard]] const std::vector<TensorType>& output_types() const { return output_types_; }
  /// Of the inputs and outputs together.
  [[nodiscard]] std::int64_t bytes() const;
  [[nodiscard]] std::vector<lockstep_tensor>& inputs() { return inputs_; }
  [[nodiscard]] std::vector<lockstep_tensor>& outputs() { return outputs_; }
  [[nodiscard]] Strided input_places(std::size_t input) const;
  [[nodiscard]] Strided output_places(std::size_t output) const;

  /// Valid as long as this object and `algorithm` are.
  [[nodiscard]] lockstep_call call(const std::string& algorithm) const;

 private:
  lockstep_attribute hold(const std::string& name, IntegerList values);

  const Operation* operation_;
  std::int64_t row_padding_;
  std::vector<Layout> input_layouts_;
  std::vector<Layout> output_layouts_;
  std::vector<TensorType> input_types_;
  std::vector<TensorType> output_types_;
  std::deque<std::pair<std::string, IntegerList>> held_;
  std::vector<lockstep_tensor> inputs_;
  std::vector<lockstep_tensor> outputs_;
  std::vector<lockstep_attribute> attributes_;
  std::vector<lockstep_attribute> tuning_;
  std::vector<const std::int64_t*> strides_;  ///< Of the inputs and then the outputs, if any has a layout.
};

}  // namespace lockstep::harness
