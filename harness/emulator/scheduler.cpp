#include "harness/emulator/scheduler.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <numeric>
#include <utility>

#include "harness/emulator/heartbeat.h"

namespace lockstep::emulator {
namespace {

constexpr std::int64_t kMaxPollsWithoutProgress = 20'000'000;
constexpr const char* kEndedTooSoon = "cluster: a block ends while another may read its shared memory";

bool same_place(Site a, Site b) {
  return a.line == b.line && (a.file == b.file || std::strcmp(a.file, b.file) == 0);
}

std::string to_string(Site site) {
  return std::string(site.file) + ":" + std::to_string(site.line);
}

}  // namespace

Scheduler& scheduler() {
  static thread_local Scheduler instance;
  return instance;
}

void Scheduler::seed(std::uint64_t seed) {
  random_.seed(static_cast<std::uint32_t>(seed ^ seed >> 32) + 1);
}

std::string Scheduler::run(const Launch& launch) {
  launch_ = &launch;
  fault_.clear();
  polls_since_progress_ = 0;

  blocks_ = std::span(all_blocks_).first(launch.cluster_size > 1 ? launch.cluster_size : kResidentBlocks);

  // Clusters start in the order offset, offset + step, ..., which visits each once if step is coprime.
  const auto count = static_cast<std::uint64_t>(launch.blocks) / launch.cluster_size;
  const std::uint64_t offset = random_() % count;
  std::uint64_t step = 1 + random_() % count;
  while (std::gcd(step, count) != 1) ++step;

  std::uint64_t admitted = 0;
  std::uint64_t retired = 0;
  while (retired < count * launch.cluster_size && fault_.empty()) {
    while (admitted < count &&
           admit_cluster(static_cast<unsigned>((offset + admitted * step) % count) * launch.cluster_size))
      ++admitted;
    if (Fiber& next = resume_next(); &next != &host_) {
      host_.switch_to(next);
    } else {
      fault_ = describe_deadlock();
    }
    for (Block& block : blocks_) {
      if (block.resident && block.finished == launch.threads) {
        acquire(&block.finished);
        block.resident = false;
        ++retired;
        note_finished_block();
      }
    }
  }

  if (!fault_.empty()) {
    for (Block& block : blocks_) {
      block.resident = false;
      block.threads.clear();  // They stopped half way, and cannot be used again.
    }
  }
  runnable_.clear();
  active_ = nullptr;
  return fault_;
}

bool Scheduler::admit_cluster(unsigned first_block) {
  if (std::ranges::count(blocks_, false, &Block::resident) < launch_->cluster_size) return false;
  cluster_ = {};
  // ThreadSanitizer would take a list that grows on an emulated thread for a race in the kernel.
  if (launch_->cluster_size > 1)
    cluster_.waiting.reserve(std::size_t{launch_->cluster_size} * launch_->threads);
  runnable_.reserve(blocks_.size() * blocks_.front().warps.size());
  for (unsigned member = 0; member < launch_->cluster_size; ++member)
    admit(*std::ranges::find(blocks_, false, &Block::resident), first_block + member);
  return true;
}

void Scheduler::admit(Block& block, unsigned index) {
  const unsigned threads = launch_->threads;
  // A fresh allocation of the exact size lets AddressSanitizer see overruns.
  block.shared = std::vector<std::byte>(launch_->shared_bytes, static_cast<std::byte>(random_() | 1));
  block.resident = true;
  block.waiting = 0;
  block.finished = 0;
  block.needed_until = 0;
  while (block.threads.size() < threads) block.threads.emplace_back();

  for (unsigned i = 0; i < threads; ++i) {
    Warp& warp = block.warps[i / kLanes];
    if (i % kLanes == 0) {
      warp.block = &block;
      warp.present = warp.ready = ~0U >> (kLanes - std::min(kLanes, threads - i));
      warp.polling = warp.meeting = 0;
      runnable_.push_back(&warp);
    }
    Thread& thread = block.threads[i];
    thread.view = {i, index, threads, static_cast<unsigned>(launch_->blocks), block.shared.data()};
    thread.warp = &warp;
    thread.arrivals = thread.waits = 0;
    warp.lanes[i % kLanes] = &thread;
  }
  release(&block.resident);
}

void Scheduler::thread_main() {
  Scheduler& self = scheduler();
  Thread& thread = *self.running_;
  while (true) {
    Block& block = *thread.warp->block;
    acquire(&block.resident);
    self.launch_->body(self.launch_->kernel);
    release(&block.finished);
    self.polls_since_progress_ = 0;
    const bool block_is_done = ++block.finished == self.launch_->threads;
    if (block_is_done && self.cluster_.completed < block.needed_until) self.fail(kEndedTooSoon);
    thread.fiber.switch_to(block_is_done ? self.host_ : self.resume_next());
  }
}

[[gnu::noinline]] bool Scheduler::pick_warp() {
  while (active_ == nullptr || active_->ready == 0) {
    if (active_ != nullptr && active_->polling != 0) {
      active_->ready = std::exchange(active_->polling, 0);
      runnable_.push_back(active_);
    }
    active_ = nullptr;
    if (runnable_.empty()) return false;
    std::swap(runnable_[random_() % runnable_.size()], runnable_.back());
    active_ = runnable_.back();
    runnable_.pop_back();
    lane_order_ = static_cast<unsigned>(random_());
    // Each stack is a page of its own, so the misses are better met together than one by one.
    for (std::uint32_t lanes = active_->ready; lanes != 0; lanes &= lanes - 1)
      active_->lanes[std::countr_zero(lanes)]->fiber.prefetch();
  }
  return true;
}

/// The active warp must have a lane that is ready.
inline Scheduler::Thread* Scheduler::pick_thread() {
  // Lanes run upwards or downwards from a drawn starting lane.
  const unsigned start = lane_order_ % kLanes;
  const std::uint32_t rotated = std::rotr(active_->ready, static_cast<int>(start));
  const int step = (lane_order_ & kLanes) != 0 ? std::countr_zero(rotated) : 31 - std::countl_zero(rotated);
  const unsigned lane = (start + static_cast<unsigned>(step)) % kLanes;
  active_->ready &= ~(1U << lane);
  running_ = active_->lanes[lane];
  current_thread = &running_->view;
  return running_;
}

inline Fiber& Scheduler::resume_next() {
  return (active_ != nullptr && active_->ready != 0) || pick_warp() ? pick_thread()->fiber : host_;
}

// Nearly all of the emulator's time goes into the usual way from one lane to the next. That way calls nothing
// and ends in the switch, so it needs no frame of its own.
inline const void* Scheduler::suspend(const void* result) {
  if (active_->ready == 0) return suspend_warp(result);
  Fiber& own = running_->fiber;
  return own.switch_to(pick_thread()->fiber, result);
}

[[gnu::noinline]] const void* Scheduler::suspend_warp(const void* result) {
  Fiber& own = running_->fiber;
  Fiber& next = resume_next();
  return &next == &own ? result : own.switch_to(next, result);
}

void Scheduler::fail(std::string fault) {
  fault_ = std::move(fault);
  running_->fiber.finish(host_);
}

[[gnu::noinline]] void Scheduler::fail_at_two_places(const char* what, Site first, Site second) {
  fail(std::string(what) + " wait at " + to_string(first) + " and at " + to_string(second));
}

void Scheduler::sync_block(Site site) {
  Block& block = *active_->block;
  void* tag = &block.barrier_tags[block.phase];
  release(tag);
  const bool is_usual = block.site.line == site.line && block.site.file == site.file;
  if (++block.waiting < launch_->threads && is_usual) {
    suspend();
  } else {
    open_or_close(block, site);
  }
  acquire(tag);
}

[[gnu::noinline]] void Scheduler::open_or_close(Block& block, Site site) {
  if (block.waiting == 1) block.site = site;
  if (!same_place(block.site, site))
    fail_at_two_places("divergent barrier: threads of one block", block.site, site);
  if (block.waiting == launch_->threads) {
    block.waiting = 0;
    block.phase ^= 1;
    polls_since_progress_ = 0;
    for (unsigned first = 0; first < launch_->threads; first += kLanes) {
      Warp& warp = block.warps[first / kLanes];
      warp.ready = warp.present;
      runnable_.push_back(&warp);
    }
    active_ = nullptr;
  }
  suspend_warp(nullptr);
}

const std::uint64_t* Scheduler::exchange_in_warp(std::uint64_t value, Site site) {
  Warp& warp = *active_;
  const unsigned lane = running_->view.thread % kLanes;
  auto& values = warp.values[warp.phase];
  values[lane] = value;
  warp.meeting |= 1U << lane;
  if (warp.meeting == ~0U || warp.site.line != site.line || warp.site.file != site.file)
    return open_or_close(warp, site);
  return static_cast<const std::uint64_t*>(suspend(values.data()));
}

[[gnu::noinline]] const std::uint64_t* Scheduler::open_or_close(Warp& warp, Site site) {
  if (std::has_single_bit(warp.meeting)) warp.site = site;
  if (!same_place(warp.site, site)) fail_at_two_places("wrong warp mask: lanes of one warp", warp.site, site);
  auto& values = warp.values[warp.phase];
  if (warp.meeting == ~0U) {
    values[kSumPlace] = std::reduce(values.begin(), values.begin() + kLanes);
    values[kMaximumPlace] = *std::max_element(values.begin(), values.begin() + kLanes);
    warp.ready = std::exchange(warp.meeting, 0);
    warp.phase ^= 1;
    // Now and then let another warp in between two operations of this one.
    if (random_() % 8 == 0) runnable_.push_back(std::exchange(active_, nullptr));
  }
  return static_cast<const std::uint64_t*>(suspend_warp(values.data()));
}

void Scheduler::sync_warp(Site site) {
  void* tag = &running_->warp->values[running_->warp->phase];
  release(tag);
  exchange_in_warp(0, site);
  acquire(tag);
}

void Scheduler::arrive_in_cluster() {
  if (launch_->cluster_size == 1) fail("cluster: a barrier in a launch without clusters");
  if (running_->arrivals++ != running_->waits) fail("cluster: a thread arrives twice without waiting");
  release(&cluster_.barrier_tags[cluster_.completed % 2]);
  if (++cluster_.arrived < launch_->cluster_size * launch_->threads) return;
  cluster_.arrived = 0;
  ++cluster_.completed;
  polls_since_progress_ = 0;
  for (const Thread* thread : cluster_.waiting) {
    Warp& warp = *thread->warp;
    if (warp.ready == 0 && &warp != active_) runnable_.push_back(&warp);
    warp.ready |= 1U << thread->view.thread % kLanes;
  }
  cluster_.waiting.clear();
}

void Scheduler::wait_for_cluster(Site site) {
  Thread& thread = *running_;
  if (++thread.waits != thread.arrivals) fail("cluster: a thread waits without arriving");
  if (cluster_.completed < thread.waits) {
    cluster_.site = site;
    cluster_.waiting.push_back(&thread);
    suspend();
  }
  acquire(&cluster_.barrier_tags[(thread.waits - 1) % 2]);
}

const std::byte* Scheduler::shared_bytes_of(unsigned member) {
  if (member >= launch_->cluster_size) fail("cluster: there is no member " + std::to_string(member));
  if (running_->waits == 0) fail("cluster: a block is read before a barrier shows that it has started");
  Block& block = blocks_[member];
  if (&block != running_->warp->block) {
    if (!block.resident) fail(kEndedTooSoon);
    block.needed_until = std::max(block.needed_until, running_->arrivals + 1);
  }
  return block.shared.data();
}

void Scheduler::yield() {
  if (++polls_since_progress_ > kMaxPollsWithoutProgress) {
    fail("hang: threads poll for a value that no resident block writes");
  }
  running_->warp->polling |= 1U << running_->view.thread % kLanes;
  suspend();
}

std::string Scheduler::describe_deadlock() const {
  std::string description;
  for (const Block& block : blocks_) {
    if (!block.resident) continue;
    for (unsigned first = 0; first < launch_->threads; first += kLanes) {
      const Warp& warp = block.warps[first / kLanes];
      if (warp.meeting != 0) {
        return "wrong warp mask: only " + std::to_string(std::popcount(warp.meeting)) +
               " of 32 lanes reach the warp operation at " + to_string(warp.site);
      }
    }
    if (block.waiting == 0) continue;
    description = "divergent barrier: only " + std::to_string(block.waiting) + " of " +
                  std::to_string(launch_->threads) + " threads reach the barrier at " + to_string(block.site);
  }
  if (!description.empty()) return description;
  return "divergent barrier: only " + std::to_string(cluster_.arrived) + " of " +
         std::to_string(launch_->cluster_size * launch_->threads) +
         " threads of a cluster arrive for the barrier at " + to_string(cluster_.site);
}

}  // namespace lockstep::emulator
