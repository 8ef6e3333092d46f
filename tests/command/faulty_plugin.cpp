// A plain host top-k whose algorithms each have one fault, to show that the command notices every kind.
#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <ctime>
#include <fstream>
#include <lockstep/plugin.hpp>
#include <memory>
#include <random>
#include <thread>

namespace {

using namespace lockstep;

void sleep_for_good() {
  std::this_thread::sleep_for(std::chrono::hours(1));
}

[[gnu::constructor]] void load() {
  if (std::getenv("FAULTY_HANGS_WHILE_LOADING") != nullptr) sleep_for_good();
}

void use_cpu(double seconds) {
  const auto used = [] {
    timespec time{};
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return static_cast<double>(time.tv_sec) + 1e-9 * static_cast<double>(time.tv_nsec);
  };
  for (const double start = used(); used() - start < seconds;) {
  }
}

/// As on a busy machine: seven other threads want the same core.
void use_crowded_cpu(double seconds) {
  cpu_set_t one;
  CPU_ZERO(&one);
  CPU_SET(sched_getcpu(), &one);
  sched_setaffinity(0, sizeof(one), &one);
  const auto done = std::make_shared<std::atomic<bool>>();
  for (int i = 0; i < 7; ++i) {
    std::thread([done] {
      while (!*done) {
      }
    }).detach();
  }
  use_cpu(seconds);
  *done = true;
}

/// The child has all of its parent's descriptors.
void start_child() {
  const pid_t child = fork();
  if (child == 0) sleep_for_good();
  std::ofstream("child") << child << '\n';
}

/// Each process draws other numbers, but a test is the same every time.
bool is_one_in_a_hundred() {
  static std::mt19937 random((std::ofstream("processes", std::ios::app) << 'x' << std::flush).tellp());
  return random() % 100 == 0;
}

/// The faults that do not depend on the data. Returns whether the call leaves its outputs unwritten.
bool misbehave(const plugin::Call& call) {
  const std::string_view fault = call.algorithm();
  const std::int64_t k = call.integer("k");
  static int calls = 0;
  ++calls;

  if (fault == "crash" && k >= 2 && call.input(0).rows() > 0) std::abort();
  if (fault == "crash_at_exit") std::atexit(std::abort);
  if (fault.ends_with("_with_child")) start_child();
  if (fault == "crash_with_child") std::abort();
  if (fault == "hang" || fault == "hang_with_child") sleep_for_good();
  if (fault == "spin") use_cpu(3600);
  if (fault == "crowded") use_crowded_cpu(0.1);
  if (fault == "crowded_at_first" && calls % 2 == 1) use_crowded_cpu(0.01);
  if (fault == "long_message") throw std::runtime_error(std::string(700, '.') + "\n  the cause\n");
  if (fault == "overrun") call.output(1).data<std::int32_t>()[call.output(1).size()] = 0;
  if (fault == "workspace_overrun") static_cast<char*>(call.workspace().data)[16] = 0;

  if (fault == "first_call_only") return calls > 1;
  if (fault == "hundredth_call") return calls % 100 == 0;
  if (fault == "rare") return is_one_in_a_hundred();
  if (fault == "dirty_workspace") return *static_cast<char*>(call.workspace().data) != 0;
  if (fault != "keeps_first_k" || k < 2) return false;
  static const std::int64_t first_k = k;
  return k != first_k;
}

void topk(const plugin::Call& call) {
  const plugin::Tensor data = call.input(0);
  const std::int64_t k = call.integer("k");
  const std::string_view fault = call.algorithm();

  plugin::reject_unless(k >= 0 && (k <= data.cols() || fault == "no_check"), "bad k");
  plugin::unsupported_unless(fault != "only_empty" || data.size() == 0, "no data, please");
  plugin::unsupported_unless(fault != "picky" || data.cols() % 8 == 1, "an awkward width");
  call.set_workspace_bytes(16);
  if (call.planning() || k > data.cols() || misbehave(call)) return;

  for (std::int64_t row = 0; row < data.rows() && k > 0; ++row) {
    auto* values = data.data<std::int32_t>() + row * (fault == "no_stride" ? data.cols() : data.row_stride());
    const bool falls = values[0] > values[data.cols() - 1];
    if (fault == "crash_if_falling" && falls) std::abort();
    if (fault == "wrong_if_falling" && falls) return;
    std::vector<std::int32_t> order(static_cast<std::size_t>(data.cols()));
    std::iota(order.begin(), order.end(), 0);
    if (fault == "late_ties") std::ranges::reverse(order);
    const bool largest = call.flag("largest");
    std::ranges::stable_sort(
        order, [&](int a, int b) { return largest ? values[a] > values[b] : values[a] < values[b]; });
    for (std::int64_t rank = 0; rank < k; ++rank) {
      call.output(0).data<std::int32_t>()[row * k + rank] = values[order[rank]];
      call.output(1).data<std::int32_t>()[row * k + rank] = order[rank];
    }
    if (fault == "sorts_input") std::sort(values, values + data.cols());
  }
}

}  // namespace

LOCKSTEP_PLUGIN("faulty", {"topk",
                           topk,
                           {"auto",
                            "late_ties",
                            "no_check",
                            "crash",
                            "crash_at_exit",
                            "hang",
                            "first_call_only",
                            "overrun",
                            "workspace_overrun",
                            "no_stride",
                            "sorts_input",
                            "crash_with_child",
                            "hang_with_child",
                            "right_with_child",
                            "spin",
                            "crowded",
                            "crowded_at_first",
                            "long_message",
                            "hundredth_call",
                            "rare",
                            "dirty_workspace",
                            "keeps_first_k",
                            "only_empty",
                            "picky",
                            "crash_if_falling",
                            "wrong_if_falling"},
                           R"({"dtypes":"int32","index_dtype":"int32"})"})
