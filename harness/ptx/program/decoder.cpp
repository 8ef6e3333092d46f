#include "harness/ptx/program/decoder.h"

#include <algorithm>
#include <charconv>

#include "harness/ptx/errors.h"
#include "harness/ptx/instructions/lanewise.h"
#include "harness/ptx/instructions/opcodes.h"
#include "harness/ptx/machine/warp.h"

namespace lockstep::ptx {

Decoder::Decoder(Linker& linker, const Function& function, Slot return_address)
    : linker_(&linker),
      function_(&function),
      return_address_(return_address),
      carry_(linker.new_register()),
      scopes_(1) {}

void Decoder::gather_symbols() {
  for (const auto* variables : {&function_->parameters, &function_->results}) {
    for (const Variable& variable : *variables) scopes_[0].symbols[variable.name] = {&variable};
  }
  std::size_t scope = 0;
  for (const Statement& statement : function_->body) {
    if (statement.kind == Statement::Open) {
      scopes_.emplace_back().parent = scope;
      scope = scopes_.size() - 1;
    } else if (statement.kind == Statement::Close) {
      scope = scopes_[scope].parent;
    } else if (statement.kind == Statement::Label) {
      scopes_[scope].symbols[statement.name] = {nullptr, scope_of_.size()};
    } else if (statement.kind == Statement::Declaration) {
      const Variable& variable = function_->variables[statement.variable];
      scopes_[scope].symbols[variable.name] = {&variable};
    }
    scope_of_.push_back(scope);
  }
}

std::vector<Instruction> Decoder::decode() && {
  gather_symbols();
  std::vector<std::uint32_t> starts;
  for (const Statement& statement : function_->body) {
    scope_ = scope_of_[starts.size()];
    starts.push_back(static_cast<std::uint32_t>(code_.size()));
    statement_ = &statement;
    if (statement.kind == Statement::Instruction && statement.name != ".branchtargets") decode_statement();
  }
  // For threads that run off the end.
  const Statement end{.site = function_->site, .name = "ret"};
  statement_ = &end;
  decode_statement();
  for (Instruction& instruction : code_) {
    for (std::uint32_t& target : instruction.targets) target = starts[target];
  }
  return std::move(code_);
}

void Decoder::decode_statement() {
  modifiers_.clear();
  const std::string_view name = statement_->name;
  opcode_ = name.substr(0, name.find('.'));
  for (std::size_t dot = opcode_.size(); dot < name.size(); dot += modifiers_.back().size() + 1)
    modifiers_.push_back(name.substr(dot + 1, name.find('.', dot + 1) - dot - 1));
  form = {};
  form.site = statement_->site;
  form.is_strong = statement_->is_contended;
  form.guard_negated = statement_->guard_negated;
  if (!statement_->guard.empty()) form.guard = target(Operand{.name = statement_->guard});
  operands_used_ = 0;
  const std::size_t start = code_.size();
  try {
    decode_opcode(*this);
    support(modifiers_.empty() && operands_used_ == operand_count());
  } catch (const Unimplemented& gap) {
    code_.resize(start);
    form.is_vector_load = false;
    form.targets.clear();
    form.mode = linker_->add_gap(*gap.what() != '\0' ? gap.what() : fmt::format("the instruction {}", name));
    emit(
        +[](Warp& warp, const Instruction& self, Mask) {
          throw Unimplemented("{}: the PTX interpreter does not implement {}", warp.where(self.site),
                              warp.program().gaps[self.mode]);
        },
        {}, {});
  }
  if (code_.size() == start) emit(+[](Warp&, const Instruction&, Mask) {}, {}, {});
  code_[start].is_first = true;
}

void Decoder::malformed(std::string_view what) const {
  throw Malformed("{}: {} {}", linker_->module().where(statement_->site), statement_->name, what);
}

void Decoder::support(bool holds) {
  if (!holds) throw Unimplemented("");
}

bool Decoder::has(std::string_view modifier) const {
  return std::ranges::find(modifiers_, modifier) != modifiers_.end();
}

bool Decoder::has_type() const {
  return std::ranges::any_of(modifiers_, [](auto each) { return type_named(each).has_value(); });
}

void Decoder::ignore_the_rest() {
  modifiers_.clear();
  operands_used_ = operand_count();
}

bool Decoder::take(std::string_view modifier) {
  return take_one_of({modifier}).has_value();
}

std::optional<unsigned> Decoder::take_one_of(std::initializer_list<std::string_view> modifiers) {
  const auto found = std::ranges::find_first_of(modifiers_, modifiers);
  if (found == modifiers_.end()) return std::nullopt;
  const auto position = static_cast<unsigned>(std::ranges::find(modifiers, *found) - modifiers.begin());
  modifiers_.erase(found);
  return position;
}

unsigned Decoder::need_one_of(std::initializer_list<std::string_view> modifiers) {
  const std::optional<unsigned> position = take_one_of(modifiers);
  support(position.has_value());
  return *position;
}

Type Decoder::take_type() {
  const auto found = std::ranges::find_if(modifiers_, [](auto each) { return type_named(each).has_value(); });
  support(found != modifiers_.end());
  const Type type = *type_named(*found);
  modifiers_.erase(found);
  return type;
}

Space Decoder::take_space() {
  const auto found =
      std::ranges::find_if(modifiers_, [](auto each) { return space_named(each).has_value(); });
  if (found == modifiers_.end()) return Space::Generic;
  const Space space = *space_named(*found);
  modifiers_.erase(found);
  return space;
}

bool Decoder::has_float_type() const {
  return std::ranges::any_of(modifiers_,
                             [](auto each) { return type_named(each).value_or(Type{}).is_float(); });
}

const Operand& Decoder::operand(std::size_t index) const {
  if (index >= operand_count()) malformed("lacks an operand");
  operands_used_ = std::max(operands_used_, index + 1);
  return statement_->operands[index];
}

std::pair<Decoder::Scope*, const Decoder::Symbol*> Decoder::find(std::string_view name) {
  const std::string_view stem = name.substr(0, name.find_last_not_of("0123456789") + 1);
  std::uint32_t number = UINT32_MAX;
  std::from_chars(name.data() + stem.size(), name.data() + name.size(), number);
  for (std::size_t at = scope_;; at = scopes_[at].parent) {
    Scope& scope = scopes_[at];
    auto found = scope.symbols.find(name);
    if (found != scope.symbols.end() &&
        (found->second.variable == nullptr || found->second.variable->numbered == 0))
      return {&scope, &found->second};
    found = scope.symbols.find(stem);
    if (found != scope.symbols.end() && found->second.variable != nullptr &&
        number < found->second.variable->numbered)
      return {&scope, &found->second};
    if (at == 0) return {};
  }
}

const Variable* Decoder::variable(const Operand& operand) {
  const Symbol* symbol = find(operand.name).second;
  return symbol != nullptr ? symbol->variable : linker_->module().variable(operand.name);
}

Slot Decoder::named(std::string_view name) {
  const auto [scope, symbol] = find(name);
  const Variable* found = symbol != nullptr ? symbol->variable : linker_->module().variable(name);
  if (symbol != nullptr && found != nullptr && found->space == Space::Register) {
    Slot& slot = scope->registers[name];
    if (slot != 0) return slot;
    slot = temporary();
    if (found->type.bits == 128) temporary();
    return slot;
  }
  if (found != nullptr) return constant(linker_->address(*found));
  if (linker_->module().function(name) != nullptr) return constant(linker_->module().address(name));
  if (const Slot special = linker_->special(name)) return special;
  if (const Effect clock = clock_named(name)) {
    const Slot slot = temporary();
    emit(clock, {slot}, {});
    return slot;
  }
  throw Unimplemented("the operand {}", name);
}

Slot Decoder::source(const Operand& operand, Type type) {
  // Triton puts braces around single operands.
  if (operand.kind == Operand::Vector && operand.parts.size() == 1) return source(operand.parts[0], type);
  support(operand.kind <= Operand::Float64);
  if (operand.kind != Operand::Name) return constant(operand.bits_as(type));
  Slot slot = named(operand.name);
  if (operand.bits != 0) slot = emit(sum_of_two(), temporary(), {slot, constant(operand.bits)});
  if (operand.negated) slot = emit(lanewise([](U64 a) { return a ^ 1; }), temporary(), {slot});
  return slot;
}

Slot Decoder::target(const Operand& operand) {
  if (operand.kind == Operand::Vector && operand.parts.size() == 1) return target(operand.parts[0]);
  support(operand.kind == Operand::Name);
  if (operand.name == "_") return temporary();
  const Symbol* symbol = find(operand.name).second;
  if (symbol == nullptr || symbol->variable == nullptr || symbol->variable->space != Space::Register)
    malformed(fmt::format("needs a register, and {} is none", operand.name));
  return named(operand.name);
}

std::vector<Slot> Decoder::flatten(std::size_t index, const std::optional<Type>& source_type) {
  const Operand& whole = operand(index);
  std::vector<Slot> slots;
  const auto add = [&](const Operand& part) {
    slots.push_back(source_type ? source(part, *source_type) : target(part));
    const Variable* declared = variable(part);
    const bool is_wide =
        declared != nullptr && declared->space == Space::Register && declared->type.bits == 128;
    if (is_wide && slots.back() == named(part.name)) slots.push_back(slots.back() + 1);
  };
  if (whole.kind == Operand::Vector || whole.kind == Operand::Pair || whole.kind == Operand::List) {
    std::ranges::for_each(whole.parts, add);
  } else {
    add(whole);
  }
  return slots;
}

std::vector<Slot> Decoder::sources(std::size_t index, Type type) {
  return flatten(index, type);
}

std::vector<Slot> Decoder::targets(std::size_t index) {
  return flatten(index, std::nullopt);
}

Slot Decoder::base(std::size_t index) {
  const Operand& address = operand(index);
  support(address.kind == Operand::Address);
  form.offset = address.bits;
  const Variable* named_variable = variable(address);
  if (form.space == Space::Generic && named_variable != nullptr && named_variable->space == Space::Shared)
    form.space = Space::Shared;
  return address.name.empty() ? constant(0) : named(address.name);
}

Slot Decoder::address(std::size_t index) {
  const Slot slot = base(index);
  const std::uint64_t offset = std::exchange(form.offset, 0);
  return offset == 0 ? slot : emit(sum_of_two(), temporary(), {slot, constant(offset)});
}

std::vector<std::uint32_t> Decoder::labels(std::size_t index) {
  const auto statement_of = [&](const Operand& label) {
    const Symbol* symbol = find(label.name).second;
    if (symbol == nullptr || symbol->variable != nullptr)
      malformed(fmt::format("needs a label, and {} is none", label.name));
    return static_cast<std::uint32_t>(symbol->label);
  };
  const std::uint32_t first = statement_of(operand(index));
  const Statement& next = function_->body[first + 1];
  if (next.name != ".branchtargets") return {first};
  if (next.operands.empty()) malformed("has nowhere to go");
  std::vector<std::uint32_t> all;
  std::ranges::transform(next.operands, std::back_inserter(all), statement_of);
  return all;
}

Slot Decoder::emit(Compute compute, Slot out, std::vector<Slot> in) {
  in.resize(Sources().size());
  emit(Effect{}, {out}, std::move(in));
  code_.back().compute = compute;
  return out;
}

void Decoder::emit(Compute compute, std::size_t operands) {
  std::vector<Slot> in;
  for (std::size_t i = 1; i <= operands; ++i) in.push_back(source(i, form.type));
  emit(compute, target(0), std::move(in));
}

void Decoder::emit(Effect effect, std::vector<Slot> out, std::vector<Slot> in) {
  Instruction& instruction = code_.emplace_back(form);
  instruction.effect = effect;
  instruction.out = std::move(out);
  instruction.in = std::move(in);
}

void Decoder::emit(Finish finish, Slot members, std::vector<Slot> out, std::vector<Slot> in) {
  in.push_back(members);
  emit(
      +[](Warp& warp, const Instruction& self, Mask lanes) { warp.meet(self, lanes); }, std::move(out),
      std::move(in));
  code_.back().finish = finish;
}

}  // namespace lockstep::ptx
