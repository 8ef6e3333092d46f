// One launch.
#pragma once

#include <map>

#include "harness/ptx/machine/block.h"
#include "harness/ptx/machine/session.h"

namespace lockstep::ptx {

inline std::uint32_t coordinate(std::uint64_t index, const Extent& extent, unsigned axis) {
  for (unsigned lower = 0; lower < axis; ++lower) index /= extent[lower];
  return static_cast<std::uint32_t>(index < extent[axis] ? index : index % extent[axis]);
}

/// Clusters start in the order of their indices, as libraries assume. A few are alive at once, and more if
/// those wait for others. The session's seed orders their turns, and those of their warps.
class Grid {
 public:
  /// Throws a Violation if the launch is past the card's limits.
  Grid(const Kernel& kernel, const LaunchShape& shape, void** arguments, Heap& heap, Session& session);
  ~Grid();
  Grid(const Grid&) = delete;
  Grid& operator=(const Grid&) = delete;

  /// Throws Violation or Unimplemented.
  void run();

  [[nodiscard]] const Program& program() const { return *program_; }
  [[nodiscard]] const LaunchShape& shape() const { return shape_; }
  [[nodiscard]] bool has_clusters() const { return has_clusters_; }
  [[nodiscard]] std::uint64_t barrier_address() const {
    return barrier_ != nullptr ? barrier_->address() : 0;
  }
  [[nodiscard]] Extent position_of(std::uint64_t block) const;
  [[nodiscard]] std::string who(std::uint64_t block, unsigned thread) const;

  [[nodiscard]] Order& order() { return order_; }
  [[nodiscard]] Heap& heap() const { return *heap_; }
  [[nodiscard]] Session& session() const { return *session_; }
  [[nodiscard]] Region& parameters() { return parameters_; }
  /// The global memory that holds this address, or else some that is near it, or null.
  Region* global(std::uint64_t address) {
    Region*& recent = recent_[(address >> 12) % recent_.size()];
    if (recent == nullptr || address - recent->base >= recent->bytes) recent = find_global(address);
    return recent;
  }
  /// Before a kernel frees memory.
  void forget(std::uint64_t address);

  /// Something has changed that a polling thread could see.
  void note_progress() { waits_ = idle_rounds_ = 0; }
  void note_wait() { ++waits_; }

  std::uint64_t instructions = 0;  ///< One for each thread that comes to one, whether or not its guard holds.

 private:
  Region* find_global(std::uint64_t address);
  /// Returns whether the cluster has ended.
  bool take_turn(Cluster& cluster);
  [[noreturn]] void explain_endless_polling(const std::vector<Cluster*>& resident,
                                            std::uint64_t unstarted) const;

  const Program* program_;
  LaunchShape shape_;
  bool has_clusters_;
  Heap* heap_;
  Session* session_;
  Order order_;
  OwnedRegion parameters_;
  const Allocation* barrier_ = nullptr;
  std::map<std::uint64_t, Region> globals_;
  std::array<Region*, 256> recent_{};
  std::uint64_t waits_ = 0;
  std::uint64_t idle_rounds_ = 0;
};

/// Fills in what the runtime tells of a kernel.
void describe(const Program& program, Kernel& kernel);
/// The shape with its cluster filled in. Throws a Violation if the card would refuse it.
LaunchShape checked_shape(const Kernel& kernel, LaunchShape shape);
/// How many blocks of this shape the real card holds at once.
std::uint64_t capacity(const Program& program, const LaunchShape& shape);

}  // namespace lockstep::ptx
