#include "harness/backend/inspector.h"
#include "harness/support/errors.h"

#ifdef LOCKSTEP_WITH_PTX

#include <algorithm>
#include <cstring>
#include <span>
#include <utility>

#include "harness/ptx/interpreter.h"
#include "harness/tensor/tensor.h"

namespace lockstep::harness {
namespace {

class PtxBackend final : public Backend, public Inspector {
 public:
  PtxBackend(std::atomic<std::uint64_t>* heartbeat, bool is_sibling) : is_sibling_(is_sibling) {
    session_.finished_blocks = heartbeat;
    if (!is_sibling) device_->use(&session_, true);
  }
  ~PtxBackend() override { device_->use(nullptr, !is_sibling_); }

  [[nodiscard]] const DeviceInfo& info() const override { return info_; }
  [[nodiscard]] void* stream() const override { return nullptr; }
  [[nodiscard]] Inspector* inspector() override { return this; }

  DeviceMemory allocate(std::size_t bytes) override {
    if (bytes == 0) return nullptr;
    check_fits_memory({DType::UInt8, {static_cast<std::int64_t>(bytes)}}, 2);
    return {heap_->allocate(bytes, "a buffer of the harness").data,
            [heap = heap_](std::byte* data) { heap->release(data); }};
  }

  void upload(std::byte* target, const std::byte* source, std::size_t bytes) override {
    copy(target, source, bytes);
  }
  void download(std::byte* target, const std::byte* source, std::size_t bytes) override {
    copy(target, source, bytes);
  }
  void copy(std::byte* target, const std::byte* source, std::size_t bytes) override {
    heap_->copy(target, source, bytes);
  }
  void fill(std::byte* target, std::byte value, std::size_t bytes) override {
    heap_->fill(target, static_cast<int>(value), bytes);
  }

  void compare(const std::byte* a, const std::byte* b, std::size_t bytes, unsigned flag) override {
    if (bytes > 0 && std::memcmp(a, b, bytes) != 0) flags_ |= flag;
  }
  unsigned wait() override {
    const unsigned flags = std::exchange(flags_, 0);
    if (session_.error) std::rethrow_exception(std::exchange(session_.error, nullptr));
    return flags;
  }

  [[nodiscard]] std::unique_ptr<Backend> sibling() const override {
    return std::make_unique<PtxBackend>(session_.finished_blocks, true);
  }

  // The checks of streams are for the GPU alone, and nothing is timed here.
  std::function<void()> capture(const std::function<void()>& enqueue) override { return enqueue; }
  void stall() override {}
  void side_by_side(const std::function<void(void*)>& first,
                    const std::function<void(void*)>& second) override {
    first(nullptr);
    second(nullptr);
  }
  void empty_cache() override {}
  void launch_nothing() override {}
  double time(const std::function<void()>& /*enqueue*/, bool /*hold_stream*/) override {
    throw MachineFailure("the PTX interpreter checks kernels, and does not time them");
  }

  void begin_call(const lockstep_call& call, std::uint64_t schedule, bool workspace_is_zeroed) override {
    device_->use(&session_, !is_sibling_);
    session_.schedule.seed(schedule);
    session_.spills.clear();
    const std::span inputs(call.inputs, call.input_count);
    name_buffers(inputs, "input");
    name_buffers({call.outputs, call.output_count}, "output");
    name(call.device_status, "the status word");
    for (const lockstep_tensor& output : std::span(call.outputs, call.output_count)) {
      ptx::Allocation* allocation = holding(output.data);
      if (allocation == nullptr) continue;
      allocation->is_output = true;
      const auto is_there = [&](const lockstep_tensor& input) { return holding(input.data) == allocation; };
      if (std::ranges::none_of(inputs, is_there)) heap_->mark_unwritten(allocation->data, allocation->bytes);
    }
    name(call.workspace, "the workspace");
    if (!workspace_is_zeroed) heap_->mark_unwritten(call.workspace, call.workspace_bytes);
  }

  [[nodiscard]] std::optional<std::string> unwritten_output() const override {
    for (const ptx::Session::Spill& spill : session_.spills) {
      const std::span bits(holding(spill.address)->unwritten_at(spill.address), spill.bytes);
      if (std::ranges::count(bits, std::byte{0}) < std::ssize(bits)) return spill.detail;
    }
    return std::nullopt;
  }

  void on_error(std::function<void(const std::exception&)> action) override {
    session_.on_error = std::move(action);
  }

  [[nodiscard]] Inspection inspection() const override {
    const auto [instructions, seconds] = device_->work();
    return {device_->unreached_lines(), instructions, seconds};
  }

 private:
  [[nodiscard]] ptx::Allocation* holding(const void* data) const { return heap_->holding(data, 0); }

  void name(const void* data, std::string text) const {
    ptx::Allocation* allocation = holding(data);
    if (allocation == nullptr) return;
    allocation->name = std::move(text);
    allocation->lead = static_cast<std::size_t>(static_cast<const std::byte*>(data) - allocation->data);
  }

  /// Of very many tensors, those in the middle share an allocation.
  void name_buffers(std::span<const lockstep_tensor> tensors, const char* kind) const {
    for (std::size_t first = 0, end = 1; first < tensors.size(); first = end++) {
      while (end < tensors.size() && holding(tensors[end].data) == holding(tensors[first].data)) ++end;
      name(tensors[first].data, end == first + 1 ? fmt::format("{} {}", kind, first)
                                                 : fmt::format("{}s {} to {}", kind, first, end - 1));
    }
  }

  DeviceInfo info_{LOCKSTEP_BACKEND_PTX, "interpreted (host CPU)", "", "", 0, ptx::card::kSharedBytes};
  ptx::Interpreter* device_ = &ptx::Interpreter::instance();
  ptx::Heap* heap_ = &device_->heap();
  ptx::Session session_;
  bool is_sibling_;
  unsigned flags_ = 0;
};

}  // namespace

std::unique_ptr<Backend> make_ptx_backend(std::atomic<std::uint64_t>* heartbeat) {
  return std::make_unique<PtxBackend>(heartbeat, false);
}

}  // namespace lockstep::harness

#else

std::unique_ptr<lockstep::harness::Backend> lockstep::harness::make_ptx_backend(
    std::atomic<std::uint64_t>* /*heartbeat*/) {
  throw MachineFailure("this lockstep was built without the PTX interpreter");
}

#endif
