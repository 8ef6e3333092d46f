// One pass of an algorithm's host code: a rehearsal that only counts workspace, or the real call.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>

#include "kernels/common/integer.h"
#include "kernels/simt/simt.h"

namespace lockstep::inline LOCKSTEP_TARGET {

/// Pointer arithmetic that leaves a rehearsal's null pointers null.
template <class T>
T* advanced(T* pointer, std::int64_t count) {
  return pointer == nullptr ? nullptr : pointer + count;
}

/// An algorithm is one function that takes scratch memory and launches kernels through this class, so the
/// size that it asks for cannot drift from the size that it uses. In a rehearsal every pointer is null, so
/// neither its limits nor its scratch may depend on one.
class Execution {
 public:
  /// A rehearsal. `multiprocessors` overrides the device's count unless it is 0.
  explicit Execution(std::int64_t multiprocessors) : device_(simt::current_device()) {
    if (multiprocessors > 0) device_.multiprocessors = multiprocessors;
  }

  Execution(std::int64_t multiprocessors, Workspace workspace, Stream stream) : Execution(multiprocessors) {
    launcher_.emplace(stream);
    if (workspace.data == nullptr) return;
    const std::size_t padding = (0 - reinterpret_cast<std::uintptr_t>(workspace.data)) % kAlignment;
    scratch_ = static_cast<std::byte*>(workspace.data) + std::min(padding, workspace.bytes);
  }

  [[nodiscard]] const simt::Device& device() const { return device_; }
  [[nodiscard]] bool is_rehearsal() const { return !launcher_; }

  template <class T>
  T* scratch(std::int64_t count) {
    if (count == 0) return nullptr;
    const std::size_t offset = round_up(used_, kAlignment);
    used_ = offset + static_cast<std::size_t>(count) * sizeof(T);
    most_used_ = std::max(most_used_, used_);
    return scratch_ == nullptr ? nullptr : reinterpret_cast<T*>(scratch_ + offset);
  }

  template <class T>
  T* zeroed_scratch(std::int64_t count) {
    T* memory = scratch<T>(count);
    zero(memory, static_cast<std::size_t>(count) * sizeof(T));
    return memory;
  }

  /// Lets later kernels reuse all the scratch memory taken so far.
  void release_scratch() { used_ = 0; }

  template <class Kernel>
  void launch(const simt::LaunchShape& shape, const Kernel& kernel) {
    most_shared_ = std::max(most_shared_, shape.shared_bytes);
    if (launcher_) launcher_->launch(shape, kernel);
  }

  /// The next kernel shares no written memory with the last, so it may fill the device as that one drains.
  void overlap_next() {
    if (launcher_) launcher_->overlap_next();
  }

  /// The next kernel is meant to leave room on every multiprocessor.
  void spread_next() {
    if (launcher_) launcher_->spread_next();
  }

  void zero(void* address, std::size_t bytes) {
    if (launcher_) launcher_->zero(address, bytes);
  }

  /// Runs a device-wide primitive of simt/, such as a sort, after taking its scratch memory.
  template <class Primitive>
  void run(Primitive& primitive) {
    auto* memory = scratch<std::byte>(static_cast<std::int64_t>(primitive.scratch_bytes()));
    if (launcher_) primitive.run(*launcher_, memory);
  }

  /// A grid for a kernel that loops over `items`: a thread each, up to a few waves of the device.
  [[nodiscard]] simt::LaunchShape looping_grid(std::int64_t items, unsigned threads) const {
    return {std::min(ceil_div<std::int64_t>(items, threads), device_.multiprocessors * 64), threads};
  }

  [[nodiscard]] std::size_t workspace_bytes() const {
    return most_used_ == 0 ? 0 : most_used_ + kAlignment - 1;
  }
  [[nodiscard]] std::size_t shared_bytes() const { return most_shared_; }
  [[nodiscard]] Status status() const { return launcher_ ? launcher_->status() : Status{}; }

 private:
  static constexpr std::size_t kAlignment = 256;

  simt::Device device_;
  std::optional<simt::Launcher> launcher_;
  std::byte* scratch_ = nullptr;
  std::size_t used_ = 0;
  std::size_t most_used_ = 0;
  std::size_t most_shared_ = 0;
};

}  // namespace lockstep::inline LOCKSTEP_TARGET
