#include "harness/check/stage.h"

#include <fmt/format.h>
#include <lockstep/status.h>

#include <algorithm>
#include <bit>
#include <cstring>

#include "harness/tensor/compare.h"

namespace lockstep::harness {
namespace {

constexpr unsigned kInputsDiffer = 1;
constexpr unsigned kOutputsDiffer = 2;
constexpr unsigned kWorkspaceGuardsDiffer = 4;

std::size_t misalignment_of(const IntegerList& offsets, std::size_t tensor, DType dtype) {
  return offsets.empty() ? 0
                         : static_cast<std::size_t>(offsets[tensor % offsets.size()] * alignment_of(dtype));
}

std::vector<Arena::Slot> input_slots(const CallLayout& layout, const Setup& setup) {
  std::vector<Arena::Slot> slots;
  for (const TensorType& type : layout.input_types()) {
    const std::size_t index = slots.size();
    const TensorType span{type.dtype, {layout.input_places(index).span()}};
    check_fits_memory(span);
    slots.push_back({fmt::format("input {}", index), span.bytes(),
                     misalignment_of(setup.input_misalignment, index, type.dtype)});
  }
  slots.push_back({"the status word", sizeof(DeviceStatus), 0});
  return slots;
}

std::vector<Arena::Slot> output_slots(const CallLayout& layout, const Setup& setup) {
  std::vector<Arena::Slot> slots;
  for (const TensorType& type : layout.output_types()) {
    check_fits_memory(type, 6);
    const TensorType span{type.dtype, {layout.output_places(slots.size()).span()}};
    slots.push_back({fmt::format("output {}", slots.size()), span.bytes(),
                     misalignment_of(setup.output_misalignment, slots.size(), type.dtype)});
  }
  return slots;
}

Judge judge_of(const Operation& operation, const Problem& problem, const Declaration& declaration) {
  if (!operation.is_specified(problem))
    return std::bind_front(&Operation::out_of_bounds, &operation, problem);
  if (declaration.selection == SelectionPromise{}) return operation.judge(problem);
  return [&operation, problem, promise = declaration.selection](const std::vector<Tensor>& outputs) {
    return operation.judge_loosely(problem, outputs, promise);
  };
}

}  // namespace

Stage::Stage(Backend& backend, const Operation& operation, const Problem& problem, const Setup& setup,
             const Declaration& declaration, bool isolated, const Stage* lender)
    : backend_(&backend),
      operation_(&operation),
      declaration_(&declaration),
      schedule_(setup.schedule),
      layout_(operation, problem, setup, declaration),
      inputs_(backend, input_slots(layout_, setup), isolated, lender != nullptr ? &lender->inputs_ : nullptr),
      outputs_(backend, output_slots(layout_, setup), isolated,
               lender != nullptr ? &lender->outputs_ : nullptr) {
  for (std::size_t i = 0; i < layout_.inputs().size(); ++i) layout_.inputs()[i].data = inputs_.data(i);
  for (std::size_t i = 0; i < layout_.outputs().size(); ++i) layout_.outputs()[i].data = outputs_.data(i);
  for (const auto& [output, input] : operation.traits().in_place)
    layout_.inputs()[input].data = outputs_.data(output);
}

Tensor Stage::input_image(const Problem& problem, std::byte filler) const {
  Tensor image = inputs_.blank_image(filler);
  const std::vector<Tensor> tensors = device_inputs(*operation_, problem);
  const std::optional<std::uint64_t> tempting = operation_->tempting_bits(problem);
  for (std::size_t i = 0; i < tensors.size(); ++i) {
    const Tensor& tensor = tensors[i];
    if (tensor.size() == 0) continue;
    const std::int64_t width = size_of(tensor.dtype);
    const Strided places = layout_.input_places(i);
    std::byte* first = image.data() + inputs_.offset(i);
    const auto tempt = [&](std::int64_t begin, std::int64_t end) {
      if (i != 0 || !tempting) return;
      for (std::int64_t at = begin; at < end; ++at) std::memcpy(first + at * width, &*tempting, width);
    };
    const std::int64_t margin = 128 / width;
    tempt(-margin, 0);
    tempt(places.is_contiguous() ? places.span() : 0, places.span() + margin);
    places.scatter(tensor, first);
  }
  std::memset(image.data() + inputs_.offset(status_slot()), 0, sizeof(DeviceStatus));
  return image;
}

Dataset Stage::prepare(Problem problem, std::byte poison) const {
  Dataset dataset;
  dataset.problem = std::move(problem);
  dataset.poison = poison;
  // Another byte than the poison, so that copying past the end of an input does not go unseen.
  dataset.input_twin = make_twin(*backend_, input_image(dataset.problem, poison ^ std::byte{0x5a}));
  if (operation_->rejection(dataset.problem)) {
    dataset.expect = Dataset::Expect::Rejection;
  } else if (dataset.judge = judge_of(*operation_, dataset.problem, *declaration_); dataset.judge) {
    dataset.expect = Dataset::Expect::Judged;
  } else {
    dataset.outputs = operation_->reference(dataset.problem);
    if (const auto output = operation_->traits().index_output) {
      dataset.outputs[*output] =
          with_index_dtype(dataset.outputs[*output], layout_.output_types()[*output].dtype);
    }
  }
  const Tensor image = outputs_.blank_image(poison);
  for (std::size_t i = 0; i < dataset.outputs.size(); ++i) {
    layout_.output_places(i).scatter(dataset.outputs[i], image.data() + outputs_.offset(i));
  }
  for (const auto& [output, input] : operation_->traits().in_place) {
    layout_.output_places(output).scatter(dataset.problem.inputs[input],
                                          image.data() + outputs_.offset(output));
  }
  dataset.output_twin = make_twin(*backend_, image);
  if (dataset.expect == Dataset::Expect::Outputs) operation_->normalize(dataset.problem, dataset.outputs);
  return dataset;
}

void Stage::load(const Dataset& dataset) const {
  inputs_.restore(dataset.input_twin);
  // An operation that writes in place always has a judge, so its twin holds poison and inputs alone.
  if (operation_->traits().in_place.empty()) {
    outputs_.fill(dataset.poison);
  } else {
    outputs_.restore(dataset.output_twin);
  }
  if (!declaration_->uses_stream) backend_->wait();
}

lockstep_call Stage::call(const std::string& algorithm, const GuardedWorkspace& workspace) const {
  lockstep_call call = layout_.call(algorithm);
  call.workspace = workspace.data();
  call.workspace_bytes = workspace.bytes();
  call.device_status = reinterpret_cast<std::int32_t*>(inputs_.data(status_slot()));
  call.stream = backend_->info().backend == LOCKSTEP_BACKEND_HOST ? std::bit_cast<void*>(schedule_)
                                                                  : backend_->stream();
  return call;
}

std::optional<Finding> Stage::verify(const Dataset& dataset, const GuardedWorkspace& workspace) const {
  if (!declaration_->uses_stream) backend_->wait();
  inputs_.compare(dataset.input_twin, kInputsDiffer);
  outputs_.compare(dataset.output_twin, kOutputsDiffer);
  workspace.compare_guards(kWorkspaceGuardsDiffer);
  const unsigned flags = backend_->wait();

  if ((flags & kWorkspaceGuardsDiffer) != 0)
    return Finding{Fault::StrayWrite, "the call wrote outside its workspace"};
  if ((flags & kInputsDiffer) != 0 || dataset.expect == Dataset::Expect::Rejection) {
    if (auto finding = inspect_inputs(dataset)) return finding;
  }
  if ((flags & kOutputsDiffer) != 0 || dataset.expect != Dataset::Expect::Outputs)
    return inspect_outputs(dataset);
  return std::nullopt;
}

void Stage::accept(Dataset& dataset) const {
  if (!dataset.judge || !operation_->traits().in_place.empty()) return;
  outputs_.save(dataset.output_twin);
  dataset.expect = Dataset::Expect::Outputs;
}

std::optional<Finding> Stage::inspect_inputs(const Dataset& dataset) const {
  const Tensor before = inputs_.blank_image({});
  backend_->download(before.data(), dataset.input_twin.get(), before.bytes());
  const Tensor after = before.clone();
  inputs_.download(after);

  DeviceStatus status{};
  std::byte* status_word = after.data() + inputs_.offset(status_slot());
  std::memcpy(&status, status_word, sizeof(status));
  std::memset(status_word, 0, sizeof(status));
  const std::byte* changed = std::mismatch(after.data(), after.data() + after.bytes(), before.data()).first;
  if (const auto offset = static_cast<std::size_t>(changed - after.data()); offset < after.bytes()) {
    return Finding{Fault::InputChanged, "the call wrote to " + inputs_.locate(offset)};
  }

  const Rejection rejection = operation_->rejection(dataset.problem);
  if (rejection && status == DeviceStatus::Ok)
    return Finding{Fault::AcceptedBadInput, "no error, although " + *rejection};
  if (!rejection && status != DeviceStatus::Ok) {
    return Finding{Fault::RefusedValidInput, fmt::format("the status word says: {}", message_of(status))};
  }
  return std::nullopt;
}

std::optional<Finding> Stage::inspect_outputs(const Dataset& dataset) const {
  const Tensor image = outputs_.blank_image(dataset.poison);
  outputs_.download(image);

  std::vector<Tensor> outputs;
  for (std::size_t i = 0; i < layout_.output_types().size(); ++i) {
    const Tensor& output =
        outputs.emplace_back(dataset.outputs.empty() ? layout_.output_types()[i] : dataset.outputs[i].type());
    const Strided places = layout_.output_places(i);
    places.gather(image.data() + outputs_.offset(i), output);
    places.erase(image.data() + outputs_.offset(i), output.size(), dataset.poison);
  }
  const std::byte* end = image.data() + image.bytes();
  const std::byte* stray = std::find_if(static_cast<const std::byte*>(image.data()), end,
                                        [&](std::byte value) { return value != dataset.poison; });
  if (stray != end)
    return Finding{Fault::StrayWrite,
                   "the call wrote to " + outputs_.locate(static_cast<std::size_t>(stray - image.data()))};
  return judge(dataset, std::move(outputs));
}

std::optional<Finding> Stage::judge(const Dataset& dataset, std::vector<Tensor> outputs) const {
  if (dataset.expect == Dataset::Expect::Rejection) return std::nullopt;
  if (dataset.judge) {
    const auto breach = dataset.judge(outputs);
    return breach ? std::optional(Finding{Fault::WrongResult, *breach}) : std::nullopt;
  }
  const bool reordered = operation_->normalize(dataset.problem, outputs);
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    if (const auto difference = first_difference(outputs[i], dataset.outputs[i])) {
      return Finding{Fault::WrongResult, fmt::format("output {} {}{}", i, *difference,
                                                     reordered ? " (with both in index order)" : "")};
    }
  }
  return std::nullopt;
}

}  // namespace lockstep::harness
