// Turns the statements of one function into instructions.
#pragma once

#include <initializer_list>
#include <optional>

#include "harness/ptx/program/linker.h"

namespace lockstep::ptx {

/// An opcode's own function takes the modifiers that it knows, and emits instructions. If any modifier is
/// left, or it throws Unimplemented, the statement becomes one that says so when a thread reaches it.
class Decoder {
 public:
  Decoder(Linker& linker, const Function& function, Slot return_address);
  std::vector<Instruction> decode() &&;

  [[nodiscard]] std::string_view opcode() const { return opcode_; }
  [[nodiscard]] bool has(std::string_view modifier) const;
  [[nodiscard]] bool has_type() const;
  /// Of the modifiers and operands, for what has no effect here.
  void ignore_the_rest();
  bool take(std::string_view modifier);
  /// The position in the list of the first modifier that is in it.
  std::optional<unsigned> take_one_of(std::initializer_list<std::string_view> modifiers);
  unsigned need_one_of(std::initializer_list<std::string_view> modifiers);
  /// The first type that is left.
  Type take_type();
  Space take_space();
  [[nodiscard]] bool has_float_type() const;
  /// Throws Unimplemented unless it holds.
  static void support(bool holds);

  [[nodiscard]] std::size_t operand_count() const { return statement_->operands.size(); }
  [[nodiscard]] const Operand& operand(std::size_t index) const;
  Slot source(const Operand& operand, Type type);
  Slot source(std::size_t index, Type type) { return source(operand(index), type); }
  Slot target(const Operand& operand);
  Slot target(std::size_t index) { return target(operand(index)); }
  /// Of a vector, a pair, or a single operand. A register of 128 bits gives two.
  std::vector<Slot> sources(std::size_t index, Type type);
  std::vector<Slot> targets(std::size_t index);
  /// A slot that holds the whole address.
  Slot address(std::size_t index);
  /// The same, but with the offset in `form`.
  Slot base(std::size_t index);
  std::vector<std::uint32_t> labels(std::size_t index);
  /// Null if the operand names no variable.
  [[nodiscard]] const Variable* variable(const Operand& operand);

  [[nodiscard]] Linker& linker() const { return *linker_; }
  Slot constant(std::uint64_t value) { return linker_->constant(value); }
  Slot temporary() { return linker_->new_register(); }
  [[nodiscard]] Slot carry() const { return carry_; }
  /// 0 in a kernel.
  [[nodiscard]] Slot return_address() const { return return_address_; }

  /// What each emitted instruction starts from.
  Instruction form;
  /// Returns `out`.
  Slot emit(Compute compute, Slot out, std::vector<Slot> in);
  /// For the usual shape: one result, and then this many operands of form.type.
  void emit(Compute compute, std::size_t operands);
  void emit(Effect effect, std::vector<Slot> out, std::vector<Slot> in);
  /// The lanes of `members` meet, and each offers its first operand.
  void emit(Finish finish, Slot members, std::vector<Slot> out, std::vector<Slot> in);

 private:
  struct Symbol {
    const Variable* variable = nullptr;
    std::size_t label = 0;  ///< The statement, if it is no variable.
  };
  struct Scope {
    std::size_t parent = 0;
    std::unordered_map<std::string_view, Symbol> symbols;
    std::unordered_map<std::string_view, Slot> registers;
  };

  void gather_symbols();
  void decode_statement();
  std::pair<Scope*, const Symbol*> find(std::string_view name);
  Slot named(std::string_view name);
  std::vector<Slot> flatten(std::size_t index, const std::optional<Type>& source_type);
  [[noreturn]] void malformed(std::string_view what) const;

  Linker* linker_;
  const Function* function_;
  Slot return_address_;
  Slot carry_;
  std::vector<Scope> scopes_;
  std::vector<std::size_t> scope_of_;  ///< By statement.
  std::vector<Instruction> code_;

  const Statement* statement_ = nullptr;
  std::size_t scope_ = 0;
  std::string_view opcode_;
  std::vector<std::string_view> modifiers_;
  mutable std::size_t operands_used_ = 0;
};

}  // namespace lockstep::ptx
