#include <chrono>
#include <cstdlib>
#include <cstring>
#include <utility>

#include "harness/backend/backend.h"
#include "harness/support/errors.h"
#include "harness/tensor/tensor.h"
#include "kernels/simt/host/emulator.h"

namespace lockstep::harness {
namespace {

class HostBackend final : public Backend {
 public:
  [[nodiscard]] const DeviceInfo& info() const override { return info_; }
  [[nodiscard]] void* stream() const override { return nullptr; }

  DeviceMemory allocate(std::size_t bytes) override {
    if (bytes == 0) return nullptr;
    check_fits_memory({DType::UInt8, {static_cast<std::int64_t>(bytes)}});
    void* memory = nullptr;
    if (posix_memalign(&memory, 256, bytes) != 0) throw BadInput("memory cannot hold {} more bytes", bytes);
    return {static_cast<std::byte*>(memory), std::free};
  }

  void upload(std::byte* target, const std::byte* source, std::size_t bytes) override {
    copy(target, source, bytes);
  }
  void download(std::byte* target, const std::byte* source, std::size_t bytes) override {
    copy(target, source, bytes);
  }
  void copy(std::byte* target, const std::byte* source, std::size_t bytes) override {
    copy_bytes(target, source, bytes);
  }

  void fill(std::byte* target, std::byte value, std::size_t bytes) override {
    if (bytes > 0) std::memset(target, static_cast<int>(value), bytes);
  }

  void compare(const std::byte* a, const std::byte* b, std::size_t bytes, unsigned flag) override {
    if (bytes > 0 && std::memcmp(a, b, bytes) != 0) flags_ |= flag;
  }
  unsigned wait() override { return std::exchange(flags_, 0); }

  std::function<void()> capture(const std::function<void()>& enqueue) override { return enqueue; }

  void stall() override {}

  void side_by_side(const std::function<void(void*)>& first,
                    const std::function<void(void*)>& second) override {
    first(nullptr);
    second(nullptr);
  }

  void empty_cache() override {}

  double time(const std::function<void()>& enqueue, bool /*hold_stream*/) override {
    const auto start = std::chrono::steady_clock::now();
    enqueue();
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  }

  [[nodiscard]] std::unique_ptr<Backend> sibling() const override { return std::make_unique<HostBackend>(); }

  void launch_nothing() override {
    emulator::run_grid({.blocks = 1, .threads = 1, .max_threads = 1, .body = [](const void*) {}});
  }

 private:
  DeviceInfo info_{LOCKSTEP_BACKEND_HOST, kEmulatorName, "", "", 0, emulator::kMaxSharedBytes};
  unsigned flags_ = 0;
};

}  // namespace

std::unique_ptr<Backend> make_host_backend() {
  return std::make_unique<HostBackend>();
}

#ifndef LOCKSTEP_WITH_CUDA
std::unique_ptr<Backend> make_cuda_backend(bool /*exact*/) {
  throw MachineFailure("this lockstep was built without CUDA");
}
#endif

}  // namespace lockstep::harness
