// Buffers in device memory, with guard zones around each.
#pragma once

#include <string>
#include <vector>

#include "harness/backend/backend.h"
#include "harness/tensor/tensor.h"

namespace lockstep::harness {

/// An image is all of an arena's bytes, guards included. A twin is an image in device memory.
class Arena {
 public:
  struct Slot {
    std::string name;
    std::size_t bytes = 0;
    std::size_t misalignment = 0;  ///< From a 256-byte boundary.
  };

  /// With `isolated`, each buffer ends an allocation of its own, so a sanitizer sees stray reads too. Of very
  /// many buffers only the first and last few do, since sanitizers make allocating slow.
  /// Otherwise it lies in the memory of `lender`, if there is one with room.
  Arena(Backend& backend, std::vector<Slot> slots, bool isolated, const Arena* lender = nullptr);

  [[nodiscard]] std::byte* data(std::size_t slot) const { return pointers_[slot]; }
  [[nodiscard]] std::size_t offset(std::size_t slot) const { return offsets_[slot]; }
  [[nodiscard]] Tensor blank_image(std::byte value) const;

  void fill(std::byte value) const;
  void restore(const DeviceMemory& twin) const;
  void save(const DeviceMemory& twin) const;
  void compare(const DeviceMemory& twin, unsigned flag) const;
  /// Overwrites those parts of `image` that exist on the device.
  void download(const Tensor& image) const;

  /// Says where a byte of the image lies, such as "3 bytes past the end of output 1".
  [[nodiscard]] std::string locate(std::size_t image_offset) const;

 private:
  struct Block {
    DeviceMemory memory;
    std::size_t image_offset;
    std::size_t bytes;
  };

  Backend* backend_;
  std::vector<Slot> slots_;
  std::vector<std::size_t> offsets_;
  std::vector<std::byte*> pointers_;
  std::vector<Block> blocks_;
  std::size_t image_bytes_ = 0;
};

DeviceMemory make_twin(Backend& backend, const Tensor& image);

/// A call's workspace: full of junk, between two guards.
class GuardedWorkspace {
 public:
  GuardedWorkspace(Backend& backend, std::size_t bytes, std::size_t misalignment, std::byte junk,
                   bool isolated);

  [[nodiscard]] std::byte* data() const { return bytes_ == 0 ? nullptr : memory_.get() + lead_; }
  [[nodiscard]] std::size_t bytes() const { return bytes_; }
  void clear() const { backend_->fill(data(), std::byte{0}, bytes_); }
  void compare_guards(unsigned flag) const;

 private:
  Backend* backend_;
  std::size_t bytes_;
  std::size_t guard_;
  std::size_t lead_;
  DeviceMemory memory_;
};

}  // namespace lockstep::harness
