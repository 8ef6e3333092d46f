// A piece of memory as a launch sees it.
#pragma once

#include <cstring>
#include <string>
#include <vector>

#include "harness/ptx/memory/heap.h"
#include "harness/ptx/memory/history.h"

namespace lockstep::ptx {

struct Region {
  std::uint64_t base = 0;
  std::uint64_t bytes = 0;
  std::byte* data = nullptr;
  std::byte* unwritten = nullptr;
  std::uint64_t lane_stride = 0;  ///< In local memory each lane has its own copy.
  Space space = Space::Local;     ///< Only shared and global memory have a history.
  History history = {};
  const std::string* name = nullptr;
  const Allocation* allocation = nullptr;

  [[nodiscard]] std::uint64_t lead() const { return allocation != nullptr ? allocation->lead : 0; }
};

/// One that is not on the heap. It must stay where it is made.
class OwnedRegion : public Region {
 public:
  OwnedRegion(std::string its_name, std::uint64_t address, std::uint64_t size, unsigned copies = 1)
      : Region{address, size}, name_(std::move(its_name)), total_(size * copies), storage_(2 * total_ + 1) {
    data = storage_.data();
    unwritten = data + total_;
    lane_stride = copies > 1 ? size : 0;
    name = &name_;
  }
  OwnedRegion(const OwnedRegion&) = delete;
  OwnedRegion& operator=(const OwnedRegion&) = delete;

  void reset() {
    std::memset(data, kJunk, total_);
    std::memset(unwritten, 0xff, total_);
    if (space == Space::Shared) history.reset(bytes);
  }

 private:
  std::string name_;
  std::size_t total_;
  std::vector<std::byte> storage_;
};

}  // namespace lockstep::ptx
