#include "harness/worker/progress.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <chrono>
#include <cstring>

#include "harness/support/errors.h"

namespace lockstep::harness {
namespace {

/// The steady clock is the same in both processes.
double now() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

/// Above the numbers that the worker gets, so that handing it those cannot overwrite this one.
int make_memory() {
  const int low = memfd_create("lockstep-progress", MFD_CLOEXEC);
  const int high = fcntl(low, F_DUPFD_CLOEXEC, kProgressDescriptor + 1);
  close(low);
  return high;
}

}  // namespace

struct Progress::Shared {
  std::atomic<double> started;  ///< 0 for none.
  double allowed_seconds;
  std::array<char, 256> algorithm;
};

Progress::Progress() : Progress(make_memory()) {}

Progress::Progress(int descriptor) : descriptor_(descriptor) {
  const bool sized = ftruncate(descriptor, sizeof(Shared)) == 0;
  void* memory =
      sized ? mmap(nullptr, sizeof(Shared), PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0) : nullptr;
  if (!sized || memory == MAP_FAILED)
    throw MachineFailure("cannot share memory with a worker: {}", std::strerror(errno));
  shared_ = static_cast<Shared*>(memory);
}

Progress::~Progress() {
  munmap(shared_, sizeof(Shared));
  close(descriptor_);
}

void Progress::start(const std::string& algorithm, double allowed_seconds) const {
  shared_->algorithm[algorithm.copy(shared_->algorithm.data(), shared_->algorithm.size() - 1)] = '\0';
  shared_->allowed_seconds = allowed_seconds;
  shared_->started = algorithm.empty() ? 0 : now();
}

std::string Progress::algorithm() const {
  return {shared_->algorithm.data(), strnlen(shared_->algorithm.data(), shared_->algorithm.size())};
}

double Progress::allowed_seconds() const {
  return shared_->allowed_seconds;
}

bool Progress::is_overdue(double factor) const {
  const double started = shared_->started;
  return started != 0 && now() > started + factor * shared_->allowed_seconds;
}

}  // namespace lockstep::harness
