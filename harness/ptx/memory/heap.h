// Global memory.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <shared_mutex>
#include <string>

namespace lockstep::ptx {

/// What memory holds before it is written.
inline constexpr int kJunk = 0xa5;

struct Allocation {
  using Storage = std::unique_ptr<std::byte, void (*)(void*)>;

  std::byte* data = nullptr;
  std::size_t bytes = 0;
  Storage storage;
  /// A bit for each bit of the data, set until that is written.
  Storage unwritten;
  std::string name;
  bool is_mapped = false;  ///< The host writes it unseen, so all of it counts as written.
  bool is_output = false;
  std::size_t lead = 0;  ///< Bytes before the buffer that `name` means.

  [[nodiscard]] std::uint64_t address() const { return reinterpret_cast<std::uintptr_t>(data); }
  [[nodiscard]] std::byte* unwritten_at(const void* at) const {
    return unwritten.get() + (static_cast<const std::byte*>(at) - data);
  }
};

/// Threads may share it. Its functions throw std::bad_alloc, and Violation for a range that leaves its
/// allocation.
class Heap {
 public:
  Allocation& allocate(std::size_t bytes, std::string name, bool is_mapped = false);
  /// Lets kernels reach memory of the host's.
  Allocation& map(void* data, std::size_t bytes, std::string name);
  /// False unless an allocation starts there.
  bool release(const void* data);

  /// The allocation that holds this address, or else one that is near it, or null.
  [[nodiscard]] Allocation* near(std::uint64_t address) const;
  /// Null for the host's memory.
  [[nodiscard]] Allocation* holding(const void* data, std::size_t bytes = 1) const;

  /// Either side may be the host's.
  void copy(void* target, const void* source, std::size_t bytes) const;
  void fill(void* target, int value, std::size_t bytes) const;
  void mark_unwritten(void* target, std::size_t bytes) const;

 private:
  Allocation& add(Allocation allocation);

  mutable std::shared_mutex mutex_;
  mutable std::map<std::uint64_t, Allocation> by_address_;
};

/// Such as "at byte 16 of input 0, which has 12".
std::string describe_miss(std::int64_t offset, std::size_t bytes, const std::string& name);

}  // namespace lockstep::ptx
