#include "harness/ptx/machine/grid.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <span>

#include "harness/ptx/memory/addresses.h"

namespace lockstep::ptx {
namespace {

constexpr std::size_t kUsualResidents = 3;
/// Rounds in which threads poll and nothing changes, before more clusters start.
constexpr std::uint64_t kRoundsBeforeAdmitting = 16;
/// And before it is a deadlock, which also takes this many polls.
constexpr std::uint64_t kRoundsBeforeDeadlock = 200;
constexpr std::uint64_t kPollsBeforeDeadlock = 1'000'000;
constexpr std::size_t kGridBarrierBytes = 64;

std::string format_position(const Extent& position, const Extent& extent) {
  const std::size_t rank = extent[2] > 1 ? 3 : extent[1] > 1 ? 2 : 1;
  if (rank == 1) return std::to_string(position[0]);
  return fmt::format("({})", fmt::join(std::span(position).first(rank), ", "));
}

}  // namespace

Grid::Grid(const Kernel& kernel, const LaunchShape& shape, void** arguments, Heap& heap, Session& session)
    : program_(kernel.program),
      shape_(checked_shape(kernel, shape)),
      has_clusters_(shape.cluster != Extent{} || program_->kernel->required_cluster != Extent{}),
      heap_(&heap),
      session_(&session),
      order_(volume(shape.grid)),
      parameters_("the kernel's parameters", kParameterWindow, (program_->parameter_bytes + 15) / 16 * 16) {
  for (const Span& parameter : program_->parameters)
    std::memcpy(parameters_.data + parameter.offset, *arguments++, parameter.bytes);
  if (shape.is_cooperative) barrier_ = &heap.allocate(kGridBarrierBytes, "the grid's barrier", true);
}

Grid::~Grid() {
  if (barrier_ != nullptr) heap_->release(barrier_->data);
}

void Grid::run() {
  program_->module->reached()[program_->kernel->site] = true;
  const std::uint64_t size = volume(shape_.cluster);
  const std::uint64_t total = volume(shape_.grid) / size;
  const std::uint64_t most = std::max<std::uint64_t>(capacity(*program_, shape_) / size, 1);
  std::uint64_t room = size > 1 ? 1 : kUsualResidents;
  std::uint64_t started = 0;
  std::deque<Cluster> storage;
  std::vector<Cluster*> resident;
  std::vector<Cluster*> vacant;
  while (started < total || !resident.empty()) {
    for (; started < total && resident.size() < room; ++started) {
      if (vacant.empty()) vacant.push_back(&storage.emplace_back());
      Cluster& cluster = *resident.emplace_back(vacant.back());
      vacant.pop_back();
      while (cluster.size() < size)
        cluster.emplace_back(*this, cluster, static_cast<unsigned>(cluster.size()));
      for (Block& block : cluster) block.start(started * size + block.rank);
    }
    std::erase_if(resident, [&](Cluster* cluster) {
      if (session_->schedule() % 4 == 0 || !take_turn(*cluster)) return false;
      vacant.push_back(cluster);
      if (session_->finished_blocks != nullptr) ++*session_->finished_blocks;
      return true;
    });
    if (waits_ == 0 || ++idle_rounds_ < kRoundsBeforeAdmitting) continue;
    if (started < total && room < most) {
      room = std::min(2 * room, most);
      note_progress();
    } else if (idle_rounds_ > kRoundsBeforeDeadlock && waits_ > kPollsBeforeDeadlock) {
      explain_endless_polling(resident, (total - started) * size);
    }
  }
}

bool Grid::take_turn(Cluster& cluster) {
  const std::uint64_t draw = session_->schedule();
  const auto nth = [&](std::size_t i, std::size_t count) {
    return ((draw >> 32) + (draw % 2 == 0 ? i : count - i)) % count;
  };
  bool has_run = false;
  bool has_ended = true;
  for (std::size_t i = 0; i < cluster.size(); ++i) {
    Block& block = cluster[nth(i, cluster.size())];
    for (std::size_t j = 0; j < block.warps.size(); ++j)
      has_run = block.warps[nth(j, block.warps.size())].run() || has_run;
    has_ended = has_ended && block.live_warps == 0;
  }
  if (!has_run) explain_standstill(cluster);
  return has_ended;
}

void Grid::explain_endless_polling(const std::vector<Cluster*>& resident, std::uint64_t unstarted) const {
  const std::string waiting =
      unstarted == 0 ? "" : fmt::format(", while {} blocks have no room to start", unstarted);
  for (const Cluster* cluster : resident) {
    for (const Block& block : *cluster) {
      for (const Warp& warp : block.warps) {
        for (const Warp::Group& group : warp.resting())
          warp.fail(Fault::Deadlock, *warp.last_poll(), first_of(group.lanes),
                    "waits for something that no thread does" + waiting);
      }
    }
  }
  throw Violation(Fault::Deadlock, "{}: {} waits for something that no thread does{}",
                  program_->module->where(program_->kernel->site), plain_name(program_->kernel->name),
                  waiting);
}

Region* Grid::find_global(std::uint64_t address) {
  if (const auto next = globals_.upper_bound(address); next != globals_.begin()) {
    Region& known = std::prev(next)->second;
    if (address - known.base < known.bytes) return &known;
  }
  const Allocation* allocation = heap_->near(address);
  if (allocation == nullptr) return nullptr;
  Region& region = globals_[allocation->address()];
  if (region.allocation == nullptr) {
    region = {allocation->address(),
              allocation->bytes,
              allocation->data,
              allocation->unwritten.get(),
              0,
              Space::Global,
              {},
              &allocation->name,
              allocation};
    region.history.reset(region.bytes);
  }
  return &region;
}

void Grid::forget(std::uint64_t address) {
  globals_.erase(address);
  recent_ = {};
}

Extent Grid::position_of(std::uint64_t block) const {
  const std::uint64_t size = volume(shape_.cluster);
  Extent clusters{};
  Extent position{};
  for (unsigned axis = 0; axis < 3; ++axis) {
    clusters[axis] = shape_.grid[axis] / shape_.cluster[axis];
    position[axis] = coordinate(block / size, clusters, axis) * shape_.cluster[axis] +
                     coordinate(block % size, shape_.cluster, axis);
  }
  return position;
}

std::string Grid::who(std::uint64_t block, unsigned thread) const {
  const Extent own{coordinate(thread, shape_.block, 0), coordinate(thread, shape_.block, 1),
                   coordinate(thread, shape_.block, 2)};
  return fmt::format("block {}, thread {}", format_position(position_of(block), shape_.grid),
                     format_position(own, shape_.block));
}

}  // namespace lockstep::ptx
