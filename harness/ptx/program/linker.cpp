#include "harness/ptx/program/linker.h"

#include <algorithm>

#include "harness/ptx/errors.h"
#include "harness/ptx/machine/card.h"
#include "harness/ptx/machine/specials.h"
#include "harness/ptx/memory/addresses.h"
#include "harness/ptx/program/decoder.h"

namespace lockstep::ptx {
namespace {

std::uint64_t round_up(std::uint64_t bytes, std::uint64_t alignment) {
  return (bytes + alignment - 1) / alignment * alignment;
}

std::uint64_t place(const Variable& variable, std::uint64_t& used) {
  const std::uint64_t offset = round_up(used, variable.alignment);
  used = offset + variable.bytes;
  return offset;
}

}  // namespace

Linker::Linker(Module& module) {
  program_.module = &module;
  program_.callees.resize(module.syntax().functions.size());
  program_.shared = {{"the reserved shared memory", card::kReservedSharedBytes},
                     {"the dynamic shared memory", 0}};
  constant(0);
}

Program Linker::link(const Function& kernel) && {
  program_.kernel = &kernel;
  for (const Variable& parameter : kernel.parameters) {
    program_.parameters.push_back({place(parameter, program_.parameter_bytes), parameter.bytes});
    addresses_[&parameter] = kParameterWindow + program_.parameters.back().offset;
  }
  if (program_.parameter_bytes > card::kParameterBytes)
    throw Malformed("the parameters of {} are too large", kernel.name);
  required_ = {&kernel};
  std::vector<std::vector<Instruction>> bodies;
  while (bodies.size() < required_.size()) {
    const Function& function = *required_[bodies.size()];
    bodies.push_back(Decoder(*this, function, callee(function).return_address).decode());
  }
  // Lanes at the lowest address run first, so with callees in front, the others wait for a call to return.
  for (std::size_t i = bodies.size(); i-- > 0;) {
    program_.entry = callee(*required_[i]).entry = static_cast<std::uint32_t>(program_.code.size());
    for (Instruction& instruction : bodies[i]) {
      for (std::uint32_t& target : instruction.targets) target += program_.entry;
      program_.code.push_back(std::move(instruction));
    }
  }
  program_.local_bytes = round_up(program_.local_bytes, 16);
  assign_slots(program_, registers_);
  return std::move(program_);
}

Slot Linker::constant(std::uint64_t value) {
  const auto [known, is_new] = constants_.emplace(value, static_cast<Slot>(constants_.size()) | kConstantBit);
  if (is_new) program_.constants.emplace_back().fill(value);
  return known->second;
}

Slot Linker::special(std::string_view name) {
  if (specials_.contains(name)) return specials_[name];
  std::optional<Special> special = special_named(name);
  if (!special) return 0;
  special->slot = new_register();
  program_.specials.push_back(*special);
  return specials_[name] = special->slot;
}

std::uint64_t Linker::address(const Variable& variable) {
  if (addresses_.contains(&variable)) return addresses_[&variable];
  if (variable.space == Space::Local || variable.space == Space::Parameter)
    return addresses_[&variable] = kLocalWindow + place(variable, program_.local_bytes);
  if (variable.space != Space::Shared) return module().address(variable.name);
  if (variable.is_extern) return shared_address(kDynamicShared);
  if (program_.shared.size() == kMostSharedVariables)
    throw Unimplemented("so many variables in shared memory");
  place(variable, program_.static_shared_bytes);
  program_.shared.push_back({plain_name(variable.name), round_up(variable.bytes, variable.alignment)});
  return addresses_[&variable] = shared_address(static_cast<unsigned>(program_.shared.size() - 1));
}

std::vector<Span> Linker::frame_of(const std::vector<Variable>& variables) {
  std::vector<Span> spans;
  for (const Variable& variable : variables) {
    if (variable.space != Space::Parameter) throw Unimplemented("a function whose parameters are registers");
    spans.push_back({address(variable) - kLocalWindow, variable.bytes});
  }
  return spans;
}

Callee& Linker::callee(const Function& function) {
  return program_.callees[static_cast<std::size_t>(&function - module().syntax().functions.data())];
}

void Linker::require(const Function& function) {
  if (function.is_kernel || function.body.empty())
    throw Unimplemented("a call of {}", plain_name(function.name));
  if (callee(function).is_linked) return;
  callee(function) = {0, new_register(), frame_of(function.parameters), frame_of(function.results), true};
  required_.push_back(&function);
}

void Linker::require_all() {
  for (const Function& function : module().syntax().functions) {
    if (!function.is_kernel && !function.body.empty()) require(function);
  }
}

std::uint32_t Linker::add_gap(std::string message) {
  program_.gaps.push_back(std::move(message));
  return static_cast<std::uint32_t>(program_.gaps.size() - 1);
}

}  // namespace lockstep::ptx
