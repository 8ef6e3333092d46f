// Seeded bugs, which show what a pass of the fuzzer is worth. The generators know nothing of them.
#pragma once

#include <lockstep/plugin.h>

#include <functional>
#include <string>
#include <vector>

namespace lockstep::properties {

inline constexpr std::string_view kMutantPrefix = "mutant:";

/// Those that run on this backend. Bugs inside the kernels run on the emulator, which every machine has.
std::vector<std::string> mutant_names(lockstep_backend backend);

/// Null if the mutant needs another backend. Throws BadInput if there is none of this name.
const lockstep_implementation* find_mutant(const std::string& name, lockstep_backend backend);

/// A mistake in the host code around a correct kernel.
struct CallMutant {
  using Run = std::function<lockstep_result(const lockstep_call&)>;

  std::string name;
  std::string op;
  bool needs_gpu;
  lockstep_result (*run)(const Run& real, lockstep_call call, lockstep_backend backend);
};

const std::vector<CallMutant>& call_mutants();

}  // namespace lockstep::properties
