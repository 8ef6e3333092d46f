#include "benchmarks/search/compilers.h"

namespace lockstep::benchmarks {

Compilers::Compilers(std::size_t count, const Starter& start) : busy_(count) {
  for (std::size_t i = 0; i < count; ++i)
    threads_.emplace_back([this, start](const std::stop_token& stop) { serve(stop, start); });
}

void Compilers::compile(std::vector<Job> jobs) {
  if (threads_.empty()) return;
  std::unique_lock lock(mutex_);
  waiting_.assign(jobs.begin(), jobs.end());
  changed_.notify_all();
  changed_.wait(lock, [&] { return waiting_.empty() && busy_ == 0; });
}

void Compilers::serve(const std::stop_token& stop, const Starter& start) {
  std::unique_ptr<harness::Worker> worker;
  for (Job job;;) {
    try {
      if (!worker && job.workloads.empty()) worker = start();
      for (std::size_t i = 0; worker && i < job.workloads.size(); ++i)
        measure(*worker, job.workloads[i], {{0, job.algorithm}}, {.scrutiny = Scrutiny::Compiling},
                [](const Measurement&) {});
    } catch (const std::exception&) {
      worker.reset();
    }
    std::unique_lock lock(mutex_);
    --busy_;
    changed_.notify_all();
    if (!changed_.wait(lock, stop, [&] { return !waiting_.empty(); })) return;
    job = std::move(waiting_.front());
    waiting_.pop_front();
    ++busy_;
  }
}

}  // namespace lockstep::benchmarks
