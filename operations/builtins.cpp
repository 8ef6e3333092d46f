#include "operations/builtins.h"

#include <filesystem>

#include "benchmarks/sweep/shapes.h"
#include "harness/model/registry.h"
#include "harness/plugin/implementation.h"
#include "harness/plugin/loading.h"
#include "harness/support/errors.h"
#include "operations/common/contract.h"
#include "operations/common/shapes.h"
#include "operations/mutants/mutants.h"
#include "operations/own_kernels.h"
#include "operations/peers/peers.h"

namespace lockstep::operations {
namespace {

using namespace harness;

/// Any implementation is tuned on the kernel library's features, so the tuner and the kernels cannot
/// disagree.
Features library_features(const std::string& op) {
  const OwnFeatures& own = own_features(op);
  return {own.names, own.formulas, own.of,
          [](const lockstep_call& call) { return Implementation(*emulated_kernels()).plan(call).chosen; }};
}

/// These take minutes to build, so they are files of their own, beside the command.
const lockstep_implementation* find_for_ptx(const std::string& name) {
  const auto path = std::filesystem::read_symlink("/proc/self/exe").parent_path() / "ptx" / (name + ".so");
  if (!std::filesystem::exists(path))
    throw MachineFailure("{} is missing; in a checkout with nvcc, build the target lockstep_ptx_plugins",
                         path.string());
  return load_plugin(path, LOCKSTEP_BACKEND_PTX);
}

}  // namespace

void register_builtins() {
#define LOCKSTEP_REGISTER(name)                                    \
  register_operation(name##_operation(), library_features(#name)); \
  benchmarks::register_shapes(#name, benchmarks::name##_shapes());
  LOCKSTEP_FOR_EACH_OPERATION(LOCKSTEP_REGISTER)
#undef LOCKSTEP_REGISTER
}

const lockstep_implementation* find_implementation(const std::string& name, lockstep_backend backend) {
  if (name.starts_with(properties::kMutantPrefix))
    return backend == LOCKSTEP_BACKEND_PTX
               ? nullptr
               : properties::find_mutant(name.substr(properties::kMutantPrefix.size()), backend);
  if (backend == LOCKSTEP_BACKEND_PTX && (name == "lockstep" || benchmarks::is_peer(name)))
    return find_for_ptx(name);
  if (benchmarks::is_peer(name)) return benchmarks::find_peer(name, backend);
  if (name != "lockstep") return load_plugin(name, backend);
  if (backend == LOCKSTEP_BACKEND_HOST) return emulated_kernels();
#ifdef LOCKSTEP_WITH_CUDA
  return gpu_kernels();
#else
  return nullptr;
#endif
}

}  // namespace lockstep::operations
