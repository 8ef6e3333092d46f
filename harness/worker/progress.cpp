#include "harness/worker/progress.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstring>

#include "harness/support/errors.h"

namespace lockstep::harness {
namespace {

/// Above the numbers that the worker gets, so that handing it those cannot overwrite this one.
int make_memory() {
  const int low = memfd_create("lockstep-progress", MFD_CLOEXEC);
  const int high = fcntl(low, F_DUPFD_CLOEXEC, kProgressDescriptor + 1);
  close(low);
  return high;
}

}  // namespace

struct Progress::Shared {
  std::atomic<std::uint64_t> step;
  std::atomic<std::uint64_t> heartbeat;
  std::atomic<std::int64_t> call;
  std::atomic<double> allowed_seconds;
  std::array<char, 256> name;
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

void Progress::start(const std::string& name, double allowed_seconds) const {
  ++shared_->step;
  shared_->name[name.copy(shared_->name.data(), shared_->name.size() - 1)] = '\0';
  shared_->allowed_seconds = allowed_seconds;
}

std::string Progress::name() const {
  return {shared_->name.data(), strnlen(shared_->name.data(), shared_->name.size())};
}

double Progress::allowed_seconds() const {
  return shared_->allowed_seconds;
}

std::uint64_t Progress::step() const {
  return shared_->step;
}

std::atomic<std::int64_t>& Progress::call() const {
  return shared_->call;
}

std::atomic<std::uint64_t>& Progress::heartbeat() const {
  return shared_->heartbeat;
}

}  // namespace lockstep::harness
