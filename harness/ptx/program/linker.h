// Gathers a kernel's functions, constants, registers and variables into a Program.
#pragma once

#include <map>
#include <unordered_map>

#include "harness/ptx/program/module.h"

namespace lockstep::ptx {

/// Until the program is whole, a constant's slot has this bit, and registers are numbered as they come.
inline constexpr Slot kConstantBit = Slot{1} << 31;

class Linker {
 public:
  explicit Linker(Module& module);
  Program link(const Function& kernel) &&;

  // For decoding.
  [[nodiscard]] const Module& module() const { return *program_.module; }
  Slot constant(std::uint64_t value);
  Slot new_register() { return ++registers_; }
  /// 0 if there is no special register of this name.
  Slot special(std::string_view name);
  /// Finds a place for a variable in shared or local memory.
  std::uint64_t address(const Variable& variable);
  void require(const Function& function);
  /// For a call through a pointer.
  void require_all();
  std::uint32_t add_gap(std::string message);

 private:
  std::vector<Span> frame_of(const std::vector<Variable>& variables);
  Callee& callee(const Function& function);

  Program program_;
  Slot registers_ = 0;
  std::unordered_map<std::uint64_t, Slot> constants_;
  std::map<std::string_view, Slot> specials_;
  std::map<const Variable*, std::uint64_t> addresses_;
  std::vector<const Function*> required_;
};

/// Gives every slot its final number. Registers that live between two labels share slots, which keeps a
/// warp in the host's cache.
void assign_slots(Program& program, Slot registers);

}  // namespace lockstep::ptx
