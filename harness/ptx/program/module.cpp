#include "harness/ptx/program/module.h"

#include <cxxabi.h>

#include <cstdlib>
#include <cstring>

#include "harness/ptx/errors.h"
#include "harness/ptx/memory/addresses.h"
#include "harness/ptx/program/linker.h"

namespace lockstep::ptx {

Module::Module(std::string_view text, Heap& heap)
    : syntax_(parse(text)), reached_(std::make_unique<std::atomic<bool>[]>(syntax_.lines.size())) {
  for (const Function& function : syntax_.functions) {
    if (!function.body.empty() || !functions_.contains(function.name)) functions_[function.name] = &function;
  }
  for (const Variable& variable : syntax_.variables) {
    if (!variables_.emplace(variable.name, &variable).second)
      throw Malformed("PTX declares {} twice", variable.name);
    if (variable.is_extern || (variable.space != Space::Global && variable.space != Space::Constant))
      continue;
    const std::size_t padded =
        (variable.bytes + variable.alignment - 1) / variable.alignment * variable.alignment;
    Allocation& allocation = heap.allocate(padded, plain_name(variable.name), true);
    storage_.emplace(variable.name, std::unique_ptr<Allocation, Releaser>(&allocation, {&heap}));
  }
  for (const auto& [name, allocation] : storage_) initialise(*variables_.at(name));
}

void Module::initialise(const Variable& variable) const {
  std::byte* next = storage(variable.name)->data;
  for (const Operand& value : variable.initial) {
    const std::uint64_t bits =
        value.kind == Operand::Name ? address(value.name) + value.bits : value.bits_as(variable.type);
    std::memcpy(next, &bits, std::min<std::size_t>(variable.type.bytes(), sizeof(bits)));
    next += variable.type.bytes();
  }
}

const Program& Module::program(std::string_view kernel) {
  const Function* found = function(kernel);
  if (found == nullptr || !found->is_kernel || found->body.empty())
    throw Malformed("PTX has no kernel {}", kernel);
  const std::scoped_lock lock(mutex_);
  if (!programs_.contains(found)) programs_[found] = Linker(*this).link(*found);
  return programs_[found];
}

const Function* Module::function(std::string_view name) const {
  return functions_.contains(name) ? functions_.at(name) : nullptr;
}

const Variable* Module::variable(std::string_view name) const {
  return variables_.contains(name) ? variables_.at(name) : nullptr;
}

const Allocation* Module::storage(std::string_view name) const {
  return storage_.contains(name) ? storage_.at(name).get() : nullptr;
}

std::uint64_t Module::address(std::string_view name) const {
  if (const Allocation* allocation = storage(name)) return allocation->address();
  if (const Function* found = function(name))
    return kFunctionWindow + static_cast<std::uint64_t>(found - syntax_.functions.data());
  throw Unimplemented("{}, which this file of PTX does not define", name);
}

std::string plain_name(std::string_view mangled) {
  std::string name(mangled);
  if (!name.starts_with("_Z")) return name;
  const std::unique_ptr<char, void (*)(void*)> whole(
      abi::__cxa_demangle(name.c_str(), nullptr, nullptr, nullptr), std::free);
  if (!whole) return name;
  name.clear();
  int depth = 0;
  for (const char c : std::string_view(whole.get())) {
    if (c == '(' || c == '<') ++depth;
    if (depth == 0) name += c;
    if (c == ')' || c == '>') --depth;
  }
  return name.substr(name.find_last_of(": ") + 1);
}

}  // namespace lockstep::ptx
