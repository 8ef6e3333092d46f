#include "harness/ptx/interpreter.h"

#include <cstdlib>
#include <ctime>

#include "harness/ptx/machine/grid.h"

namespace lockstep::ptx {
namespace {

using harness::ExitStatus;

thread_local Session* own_session = nullptr;

[[noreturn]] void print_and_exit(const std::exception& error) {
  const auto* found = dynamic_cast<const Violation*>(&error);
  std::fflush(stdout);
  fmt::print(stderr, "lockstep: {}{}\n", found != nullptr ? fmt::format("{}: ", name_of(found->fault)) : "",
             error.what());
  std::_Exit(static_cast<int>(found != nullptr ? ExitStatus::Wrong : ExitStatus::Inconclusive));
}

double thread_seconds() {
  timespec now{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return static_cast<double>(now.tv_sec) + 1e-9 * static_cast<double>(now.tv_nsec);
}

}  // namespace

Interpreter::Interpreter() {
  unattended_.on_error = print_and_exit;
}

Interpreter& Interpreter::instance() {
  // Tested code may free memory while the process ends.
  static auto* const interpreter = new Interpreter;
  return *interpreter;
}

void Interpreter::use(Session* session, bool for_others) {
  own_session = session;
  if (for_others) usual_ = session;
}

Session& Interpreter::session() {
  return own_session != nullptr ? *own_session : usual_ != nullptr ? *usual_ : unattended_;
}

bool Interpreter::has_failed() {
  return session().error != nullptr;
}

void Interpreter::guarded(const std::function<void()>& action) {
  if (has_failed()) return;
  try {
    action();
  } catch (const std::exception& error) {
    session().error = std::current_exception();
    if (session().on_error) session().on_error(error);
  }
}

void Interpreter::lacks(const char* what) {
  guarded([&] { throw Unimplemented("the PTX interpreter does not implement {}", what); });
}

void* Interpreter::allocate(std::size_t bytes, bool is_mapped) {
  try {
    return heap_.allocate(bytes, "an allocation", is_mapped).data;
  } catch (const std::bad_alloc&) {
    return nullptr;
  }
}

void Interpreter::map(void* data, std::size_t bytes) {
  guarded([&] { heap_.map(data, bytes, "memory of the host"); });
}

bool Interpreter::release(void* data) {
  return heap_.release(data);
}

Device::Memory Interpreter::memory_at(const void* data) {
  const auto address = reinterpret_cast<std::uintptr_t>(data);
  const Allocation* allocation = heap_.near(address);
  if (allocation == nullptr || address - allocation->address() >= allocation->bytes) return Memory::Host;
  return allocation->is_mapped ? Memory::Mapped : Memory::Device;
}

void Interpreter::copy(void* target, const void* source, std::size_t bytes) {
  guarded([&] { heap_.copy(target, source, bytes); });
}

void Interpreter::fill(void* target, int value, std::size_t bytes) {
  guarded([&] { heap_.fill(target, value, bytes); });
}

void Interpreter::announce(const char* text) {
  const std::scoped_lock lock(mutex_);
  modules_[text];
}

Module& Interpreter::module(const char* text) {
  const std::scoped_lock lock(mutex_);
  std::unique_ptr<Module>& module = modules_[text];
  if (!module) module = std::make_unique<Module>(text, heap_);
  return *module;
}

Kernel* Interpreter::kernel(const char* text, const char* name) {
  Kernel* kernel = nullptr;
  guarded([&] {
    const Program& program = module(text).program(name);
    const std::scoped_lock lock(mutex_);
    kernel = &kernels_[&program];
    if (kernel->program == nullptr) describe(program, *kernel);
  });
  return kernel;
}

void* Interpreter::variable(const char* text, const char* name) {
  void* data = nullptr;
  guarded([&] {
    const Allocation* storage = module(text).storage(name);
    if (storage == nullptr) throw Unimplemented("the PTX does not define {}", plain_name(name));
    data = storage->data;
  });
  return data;
}

void Interpreter::launch(const Kernel& kernel, const LaunchShape& shape, void** arguments) {
  guarded([&] {
    const double start = thread_seconds();
    Grid grid(kernel, shape, arguments, heap_, session());
    grid.run();
    const double seconds = thread_seconds() - start;
    const std::scoped_lock lock(mutex_);
    work_ = {work_.instructions + grid.instructions, work_.seconds + seconds};
  });
}

Interpreter::Work Interpreter::work() {
  const std::scoped_lock lock(mutex_);
  return work_;
}

std::map<std::string, std::set<std::uint32_t>> Interpreter::unreached_lines() {
  const std::scoped_lock lock(mutex_);
  std::map<std::string, std::set<std::uint32_t>> unreached;
  // A line of a header may be in several modules.
  for (const bool is_reached : {false, true}) {
    for (const auto& [text, loaded] : modules_) {
      const Module& each = module(text);
      for (std::size_t site = 0; site < each.syntax().lines.size(); ++site) {
        const SourceLine& line = each.syntax().lines[site];
        if (line.is_library || line.file.empty() || each.reached()[site] != is_reached) continue;
        is_reached ? void(unreached[line.file].erase(line.line))
                   : void(unreached[line.file].insert(line.line));
      }
    }
  }
  return unreached;
}

}  // namespace lockstep::ptx

lockstep::ptx::Device* lockstep_ptx_device_1() {
  return &lockstep::ptx::Interpreter::instance();
}
