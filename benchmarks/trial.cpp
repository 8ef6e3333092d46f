#include "benchmarks/trial.h"

#include <chrono>
#include <thread>

#include "harness/declared/definition.h"
#include "harness/support/queued_time.h"

namespace lockstep::benchmarks {
namespace {

using namespace harness;

constexpr std::byte kPoison{0xcd};

}  // namespace

Rig::Rig(Backend& backend, const Implementation& implementation, const WorkloadData& workload)
    : backend_(&backend),
      implementation_(&implementation),
      workload_(&workload),
      declaration_(parse_declaration(operation(), implementation.declaration(operation().name()))),
      exclusion_(declaration_.exclusion(operation(), workload.problem(), workload.setup())),
      layout_(operation(), workload.problem(), workload.setup(), declaration_) {
  if (!exclusion_ && clock() == Clock::Warm && is_on_gpu() && !declaration_.can_be_captured())
    exclusion_ = "the warm clock needs a CUDA graph, and the call is not declared capturable";
}

std::int64_t Rig::elements() const {
  std::int64_t elements = 0;
  for (const auto* types : {&layout_.input_types(), &layout_.output_types()}) {
    for (const TensorType& type : *types) elements += type.size();
  }
  return elements;
}

std::int64_t Rig::moved_bytes() const {
  return layout_.bytes() - operation().unread_bytes(workload_->problem());
}

Reply Rig::plan(const std::string& algorithm) const {
  return exclusion_ ? Reply{LOCKSTEP_UNSUPPORTED, 0, "", *exclusion_}
                    : implementation_->plan(layout_.call(algorithm));
}

const Stage& Rig::stage() {
  if (!stage_) {
    stage_ = std::make_unique<Stage>(*backend_, operation(), workload_->problem(), workload_->setup(),
                                     declaration_, false);
  }
  return *stage_;
}

Dataset& Rig::data() {
  if (!data_) data_ = stage().prepare(workload_->problem(), kPoison);
  return *data_;
}

Dataset& Rig::unseen_data() {
  if (!unseen_data_) unseen_data_ = other_data(1);
  return *unseen_data_;
}

Dataset Rig::other_data(std::int64_t number) {
  try {
    const Problem other = workload_->other_problem(number);
    return declaration_.exclusion(operation(), other, workload_->setup()) ? data()
                                                                          : stage().prepare(other, kPoison);
  } catch (const Discarded&) {
    return data();
  }
}

Trial::Trial(Rig& rig, std::string algorithm, std::size_t workspace_bytes, Watch watch)
    : rig_(&rig),
      algorithm_(std::move(algorithm)),
      watch_(std::move(watch)),
      workspace_(rig.backend(), workspace_bytes, 0, std::byte{0xa5}, false),
      call_(rig.stage().call(algorithm_, workspace_)) {}

void Trial::load(const Dataset& data) {
  rig_->stage().load(data);
  prepare();
}

void Trial::prepare() {
  if (reply_.result == LOCKSTEP_OK) reply_ = rig_->implementation().prepare(call_);
}

void Trial::call_unjudged() {
  const std::vector<Tensor> inputs = device_inputs(rig_->operation(), rig_->problem());
  for (std::size_t i = 0; i < inputs.size(); ++i)
    rig_->backend().upload(static_cast<std::byte*>(call_.inputs[i].data), inputs[i].data(),
                           inputs[i].bytes());
  watch_(algorithm_);
  prepare();
  enqueue();
  rig_->backend().wait();
  throw_unless_ok();
}

void Trial::enqueue() {
  const Declaration& declaration = rig_->declaration();
  if (declaration.zeroed_workspace) workspace_.clear();
  // The events are on our stream, so work on another has to be waited for.
  if (!declaration.uses_stream) rig_->backend().wait();
  if (reply_.result == LOCKSTEP_OK) reply_ = rig_->implementation().launch(call_);
  if (!declaration.uses_stream) rig_->backend().wait();
}

void Trial::throw_unless_ok() const {
  if (reply_.result == LOCKSTEP_OK) return;
  if (reply_.result == LOCKSTEP_UNSUPPORTED) throw Declined(reply_.message);
  // An exception may be how the code reports a device fault, which waiting brings out.
  rig_->backend().wait();
  // Only Python's side of the interface can see what kind of object a function returned.
  if (reply_.message.starts_with("lazy result: ")) throw Trick(reply_.message);
  throw Faulted(refusal_finding(reply_));
}

void Trial::call_calmly(const Dataset& data, double patience) {
  watch_(algorithm_);
  load(data);
  rig_->backend().wait();
  enqueue();
  if (patience > 0) std::this_thread::sleep_for(std::chrono::duration<double>(patience));
  rig_->backend().wait();
  throw_unless_ok();
}

double Trial::time_call(const Dataset& data, bool may_hold_stream) {
  watch_(algorithm_);
  load(data);
  rig_->backend().wait();
  const Declaration& declaration = rig_->declaration();
  const UnqueuedStopwatch clock;
  const double seconds = rig_->backend().time(
      [&] { enqueue(); }, may_hold_stream && !declaration.synchronizes && declaration.uses_stream);
  const double unqueued = rig_->is_on_gpu() ? seconds : std::min(seconds, clock.seconds());
  rig_->backend().wait();
  throw_unless_ok();
  return unqueued;
}

Sampler Trial::sampler(std::optional<Clock> clock) {
  const Clock on = clock.value_or(rig_->clock());
  const auto one_call = [this, on] {
    // On the host no graph stands in for the warm clock's calls, and each gets its own time to answer.
    if (on == Clock::Warm) watch_(algorithm_);
    enqueue();
  };
  const auto before_sample = [this] {
    watch_(algorithm_);
    if (rig_->is_in_place()) load(rig_->data());
  };
  const Declaration& declaration = rig_->declaration();
  const auto sampler = sampler_for(
      rig_->backend(), on, {one_call, !declaration.synchronizes && declaration.uses_stream, before_sample});
  if (!sampler) throw Faulted({Fault::NotCapturable, "the call cannot be captured in a CUDA graph"});
  return *sampler;
}

std::optional<std::string> Trial::complaint(Dataset& data) {
  watch_(algorithm_);
  rig_->backend().wait();
  if (reply_.result == LOCKSTEP_OK) reply_ = rig_->implementation().collect(call_);
  throw_unless_ok();
  return judge(data);
}

std::optional<std::string> Trial::judge(Dataset& data) const {
  const std::optional<Finding> finding = rig_->stage().verify(data, workspace_);
  if (finding && finding->fault != Fault::WrongResult) throw Faulted(*finding);
  if (finding) return finding->detail;
  rig_->stage().accept(data);
  return std::nullopt;
}

void Trial::require_right(Dataset& data) {
  if (const auto wrong = complaint(data)) throw Faulted({Fault::WrongResult, *wrong});
}

void Trial::forget() {
  throw_unless_ok();
  static_cast<void>(rig_->implementation().collect(call_));
  rig_->backend().wait();
}

std::optional<std::string> Trial::complaint_in_order(Dataset& data) {
  watch_(algorithm_);
  Backend& backend = rig_->backend();
  const std::vector<TensorType>& types = rig_->layout().output_types();
  std::vector<DeviceMemory> taken;
  for (const TensorType& type : types) taken.push_back(backend.allocate(type.bytes()));
  const auto output = [&](std::size_t i) { return static_cast<std::byte*>(call_.outputs[i].data); };
  backend.wait();
  backend.time(
      [&] {
        load(data);
        enqueue();
        if (reply_.result == LOCKSTEP_OK) reply_ = rig_->implementation().collect(call_);
        for (std::size_t i = 0; i < types.size(); ++i)
          backend.copy(taken[i].get(), output(i), types[i].bytes());
      },
      true);
  backend.wait();
  throw_unless_ok();
  for (std::size_t i = 0; i < types.size(); ++i) backend.copy(output(i), taken[i].get(), types[i].bytes());
  return judge(data);
}

}  // namespace lockstep::benchmarks
