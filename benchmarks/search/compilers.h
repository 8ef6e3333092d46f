// Spare workers that make a configuration's first calls, so that the one that times it finds it in the
// compiler's cache on disk.
#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <thread>
#include <vector>

#include "benchmarks/measure.h"

namespace lockstep::benchmarks {

class Compilers {
 public:
  using Starter = std::function<std::unique_ptr<harness::Worker>()>;

  struct Job {
    std::string algorithm;
    std::vector<Workload> workloads;
  };

  /// `start` is called from several threads at once.
  Compilers(std::size_t count, const Starter& start);

  [[nodiscard]] std::size_t size() const { return threads_.size(); }

  /// Returns when all are idle again, so that none disturbs a timing. Whatever goes wrong is left for the
  /// timing to find.
  void compile(std::vector<Job> jobs);

 private:
  void serve(const std::stop_token& stop, const Starter& start);

  std::mutex mutex_;
  std::condition_variable_any changed_;
  std::deque<Job> waiting_;
  std::size_t busy_;
  std::vector<std::jthread> threads_;  ///< A worker dies with the thread that started it.
};

}  // namespace lockstep::benchmarks
