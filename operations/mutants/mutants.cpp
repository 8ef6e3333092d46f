#include "operations/mutants/mutants.h"

#include <dlfcn.h>

#include <deque>
#include <filesystem>

#include "harness/plugin/loading.h"
#include "harness/support/errors.h"
#include "harness/support/text.h"
#include "operations/builtins.h"

namespace lockstep::properties {
namespace {

using namespace harness;

/// The same patched build and wrapper with no bug switched on. Unless it passes, catching the others proves
/// nothing.
constexpr std::string_view kControl = "control";

struct KernelMutant {
  const char* name;
  const char* op;
};

constexpr KernelMutant kKernelMutants[] = {
#include "generated/kernel_mutants.inc"
};

/// One operation of another implementation, with a mistake around its calls if there is one.
struct Wrapper {
  std::string name;
  std::string op;  ///< Empty for all.
  const lockstep_implementation* inner;
  const CallMutant* mistake;
  lockstep_implementation table{};

  static const Wrapper& of(void* context) { return *static_cast<const Wrapper*>(context); }
};

const lockstep_implementation* wrap(const Wrapper& described) {
  static std::deque<Wrapper> wrappers;
  Wrapper& wrapper = wrappers.emplace_back(described);
  wrapper.table = {.version = LOCKSTEP_PLUGIN_VERSION,
                   .name = wrapper.name.c_str(),
                   .backend = wrapper.inner->backend,
                   .context = &wrapper,
                   .algorithm =
                       [](void* context, const char* op, std::size_t index) {
                         const Wrapper& self = Wrapper::of(context);
                         return self.op.empty() || self.op == op
                                    ? self.inner->algorithm(self.inner->context, op, index)
                                    : nullptr;
                       },
                   .declaration = nullptr,
                   .plan =
                       [](void* context, const lockstep_call* call, lockstep_reply* reply) {
                         const Wrapper& self = Wrapper::of(context);
                         return self.inner->plan(self.inner->context, call, reply);
                       },
                   .run =
                       [](void* context, const lockstep_call* call, lockstep_reply* reply) {
                         const Wrapper& self = Wrapper::of(context);
                         const auto real = [&](const lockstep_call& changed) {
                           return self.inner->run(self.inner->context, &changed, reply);
                         };
                         return self.mistake != nullptr ? self.mistake->run(real, *call, self.inner->backend)
                                                        : real(*call);
                       },
                   .collect = nullptr};
  return &wrapper.table;
}

const lockstep_implementation* mutated_kernels(int index) {
  const auto path = std::filesystem::read_symlink("/proc/self/exe").replace_filename("mutants.so");
  void* library = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr)
    throw MachineFailure("cannot load the mutated kernels, which `scripts/test` builds: {}", dlerror());
  share_heartbeat(library);
  return reinterpret_cast<const lockstep_implementation* (*)(int)>(
      dlsym(library, "lockstep_mutated_kernels"))(index);
}

}  // namespace

std::vector<std::string> mutant_names(lockstep_backend backend) {
  std::vector<std::string> names;
  for (const KernelMutant& mutant : kKernelMutants) {
    if (backend == LOCKSTEP_BACKEND_HOST) names.emplace_back(mutant.name);
  }
  for (const CallMutant& mutant : call_mutants()) {
    if (!mutant.needs_gpu || backend == LOCKSTEP_BACKEND_CUDA) names.push_back(mutant.name);
  }
  return names;
}

const lockstep_implementation* find_mutant(const std::string& name, lockstep_backend backend) {
  const std::string full_name = std::string(kMutantPrefix) + name;
  if (name == kControl) {
    const lockstep_implementation* real = backend == LOCKSTEP_BACKEND_HOST
                                              ? mutated_kernels(-1)
                                              : operations::find_implementation("lockstep", backend);
    return real != nullptr ? wrap({full_name, "", real, nullptr}) : nullptr;
  }
  for (int index = 0; const KernelMutant& mutant : kKernelMutants) {
    if (name == mutant.name)
      return backend == LOCKSTEP_BACKEND_HOST ? wrap({full_name, mutant.op, mutated_kernels(index), nullptr})
                                              : nullptr;
    ++index;
  }
  for (const CallMutant& mutant : call_mutants()) {
    if (name != mutant.name) continue;
    const lockstep_implementation* real = operations::find_implementation("lockstep", backend);
    return real == nullptr || (mutant.needs_gpu && backend == LOCKSTEP_BACKEND_HOST)
               ? nullptr
               : wrap({full_name, mutant.op, real, &mutant});
  }
  throw BadInput("unknown mutant \"{}\"; `lockstep list mutants` names them", printable(name));
}

}  // namespace lockstep::properties
