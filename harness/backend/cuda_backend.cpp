#include <cuda_runtime_api.h>

#include <bit>
#include <cstdint>
#include <utility>

#include "harness/backend/backend.h"
#include "harness/backend/cuda_probes.h"
#include "harness/support/errors.h"

namespace lockstep::harness {
namespace {

// A hold must end by itself, since tested code may synchronise.
constexpr std::uint64_t kHoldNanoseconds = 20'000'000;
constexpr std::uint64_t kStallNanoseconds = 100'000;

void check(cudaError_t error) {
  if (error != cudaSuccess) throw DeviceFault(cudaGetErrorString(error));
}

std::string version_text(int version) {
  return fmt::format("{}.{}", version / 1000, version % 1000 / 10);
}

/// Host memory that kernels read and write directly.
struct Mailbox {
  static constexpr int kFlags = 8;
  volatile int differs[kFlags];
  volatile int released;
};

/// It lives as long as its process, and leaves the clean-up to the driver: after a fault there is no other.
class CudaBackend final : public Backend {
 public:
  explicit CudaBackend(bool exact) : exact_(exact) {
    cudaDeviceProp properties{};
    int driver = 0;
    check(cudaGetDeviceProperties(&properties, 0));
    check(cudaDriverGetVersion(&driver));
    info_ = {LOCKSTEP_BACKEND_CUDA,  properties.name,
             version_text(driver),   version_text(CUDART_VERSION),
             properties.l2CacheSize, static_cast<std::int64_t>(properties.sharedMemPerBlockOptin)};
    evictor_bytes_ = 3 * static_cast<std::size_t>(properties.l2CacheSize);

    // Work that strays to the default stream is then not ordered with ours, and shows as wrong.
    check(cudaStreamCreateWithFlags(&stream_, cudaStreamNonBlocking));
    check(cudaStreamCreateWithFlags(&second_stream_, cudaStreamNonBlocking));
    check(cudaEventCreate(&start_));
    check(cudaEventCreate(&stop_));
    void* mailbox = nullptr;
    check(cudaHostAlloc(&mailbox, sizeof(Mailbox), cudaHostAllocMapped));
    mailbox_ = new (mailbox) Mailbox{};

    cudaMemPool_t pool = nullptr;
    std::uint64_t kept_bytes = properties.totalGlobalMem / 4;
    check(cudaDeviceGetDefaultMemPool(&pool, 0));
    check(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &kept_bytes));
  }

  [[nodiscard]] const DeviceInfo& info() const override { return info_; }
  [[nodiscard]] void* stream() const override { return stream_; }

  DeviceMemory allocate(std::size_t bytes) override {
    if (bytes == 0) return nullptr;
    void* memory = nullptr;
    const cudaError_t error = exact_ ? cudaMalloc(&memory, bytes) : cudaMallocAsync(&memory, bytes, stream_);
    if (error == cudaErrorMemoryAllocation) {
      cudaGetLastError();
      throw BadInput("the GPU's memory cannot hold {:.3g} GiB more", static_cast<double>(bytes) / 0x1p30);
    }
    check(error);
    return {static_cast<std::byte*>(memory),
            [this](void* address) { exact_ ? cudaFree(address) : cudaFreeAsync(address, stream_); }};
  }

  void upload(std::byte* target, const std::byte* source, std::size_t bytes) override {
    if (bytes == 0) return;
    check(cudaMemcpyAsync(target, source, bytes, cudaMemcpyHostToDevice, stream_));
    // The caller may free the source at once, and CUDA does not promise to have read even a pageable one.
    check(cudaStreamSynchronize(stream_));
  }

  void download(std::byte* target, const std::byte* source, std::size_t bytes) override {
    if (bytes > 0) check(cudaMemcpyAsync(target, source, bytes, cudaMemcpyDeviceToHost, stream_));
    check(cudaStreamSynchronize(stream_));
  }

  void copy(std::byte* target, const std::byte* source, std::size_t bytes) override {
    if (bytes > 0) check(cudaMemcpyAsync(target, source, bytes, cudaMemcpyDeviceToDevice, stream_));
  }

  void fill(std::byte* target, std::byte value, std::size_t bytes) override {
    if (bytes > 0) check(cudaMemsetAsync(target, static_cast<int>(value), bytes, stream_));
  }

  void compare(const std::byte* a, const std::byte* b, std::size_t bytes, unsigned flag) override {
    if (pending_.count == probes::Comparisons::kMax) probes::compare(std::exchange(pending_, {}), stream_);
    if (bytes > 0) pending_.at[pending_.count++] = {a, b, bytes, &mailbox_->differs[std::countr_zero(flag)]};
  }

  unsigned wait() override {
    if (pending_.count > 0) probes::compare(std::exchange(pending_, {}), stream_);
    check(is_sibling_ ? cudaStreamSynchronize(stream_) : cudaDeviceSynchronize());
    check(cudaGetLastError());
    unsigned flags = 0;
    for (int i = 0; i < Mailbox::kFlags; ++i) {
      if (mailbox_->differs[i] != 0) flags |= 1U << i;
      mailbox_->differs[i] = 0;
    }
    return flags;
  }

  std::function<void()> capture(const std::function<void()>& enqueue) override {
    cudaGraph_t graph = nullptr;
    cudaGraphExec_t executable = nullptr;
    check(cudaStreamBeginCapture(stream_, cudaStreamCaptureModeGlobal));
    enqueue();
    cudaError_t error = cudaStreamEndCapture(stream_, &graph);
    if (error == cudaSuccess) {
      error = cudaGraphInstantiate(&executable, graph, 0);
      cudaGraphDestroy(graph);
    }
    if (error != cudaSuccess) {
      cudaGetLastError();
      return nullptr;
    }
    const std::shared_ptr<CUgraphExec_st> owner(executable, cudaGraphExecDestroy);
    return [this, owner] { check(cudaGraphLaunch(owner.get(), stream_)); };
  }

  void stall() override {
    mailbox_->released = 0;
    probes::hold(&mailbox_->released, kStallNanoseconds, stream_);
  }

  void side_by_side(const std::function<void(void*)>& first,
                    const std::function<void(void*)>& second) override {
    mailbox_->released = 0;
    probes::hold(&mailbox_->released, kHoldNanoseconds / 20, stream_);
    check(cudaEventRecord(start_, stream_));
    check(cudaStreamWaitEvent(second_stream_, start_));
    first(stream_);
    second(second_stream_);
    check(cudaEventRecord(stop_, second_stream_));
    check(cudaStreamWaitEvent(stream_, stop_));
    mailbox_->released = 1;
  }

  void empty_cache() override {
    if (evictor_ == nullptr) {
      evictor_ = allocate(evictor_bytes_);
      fill(evictor_.get(), std::byte{0}, evictor_bytes_);
    }
    probes::read_through(evictor_.get(), evictor_bytes_, stream_);
  }

  double time(const std::function<void()>& enqueue, bool hold_stream) override {
    mailbox_->released = 0;
    if (hold_stream) probes::hold(&mailbox_->released, kHoldNanoseconds, stream_);
    check(cudaEventRecord(start_, stream_));
    enqueue();
    check(cudaEventRecord(stop_, stream_));
    mailbox_->released = 1;
    check(cudaEventSynchronize(stop_));
    float milliseconds = 0;
    check(cudaEventElapsedTime(&milliseconds, start_, stop_));
    return milliseconds * 1e-3;
  }

  [[nodiscard]] std::unique_ptr<Backend> sibling() const override {
    auto other = std::make_unique<CudaBackend>(exact_);
    other->is_sibling_ = true;
    return other;
  }

  void launch_nothing() override { probes::do_nothing(stream_); }

 private:
  bool exact_;
  bool is_sibling_ = false;
  DeviceInfo info_;
  cudaStream_t stream_ = nullptr;
  cudaStream_t second_stream_ = nullptr;
  cudaEvent_t start_ = nullptr;
  cudaEvent_t stop_ = nullptr;
  Mailbox* mailbox_ = nullptr;
  probes::Comparisons pending_;
  std::size_t evictor_bytes_ = 0;
  DeviceMemory evictor_;
};

}  // namespace

std::unique_ptr<Backend> make_cuda_backend(bool exact) {
  try {
    int devices = 0;
    check(cudaGetDeviceCount(&devices));
    return std::make_unique<CudaBackend>(exact);
  } catch (const DeviceFault& fault) {
    throw MachineFailure("no usable GPU: {}", fault.what());
  }
}

}  // namespace lockstep::harness
