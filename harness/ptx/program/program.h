// A kernel and the functions that it calls, decoded once for running many times.
#pragma once

#include <string>
#include <vector>

#include "harness/ptx/lanes.h"
#include "harness/ptx/syntax/syntax.h"

namespace lockstep::ptx {

class Module;
class Warp;
struct Instruction;
struct Offer;

/// A constant or a register. Constants come first, and the first of them is 0.
using Slot = std::uint32_t;

/// A function of at most four operands, lane by lane. `out` may be one of `in`.
using Sources = std::array<const Lanes*, 4>;
using Compute = void (*)(const Instruction&, Mask lanes, Lanes& out, const Sources& in);
/// Anything else that lanes do on their own.
using Effect = void (*)(Warp&, const Instruction&, Mask lanes);
/// What they do once all that have to meet are there. Returns whether they go on.
using Finish = bool (*)(Warp&, const Instruction&, Mask lanes, const Offer&);

enum class Rounding : std::uint8_t { Nearest, Zero, Down, Up, Away };

/// An instruction of the text may become several of these.
struct Instruction {
  Compute compute = nullptr;
  Effect effect = nullptr;
  std::vector<Slot> out;
  std::vector<Slot> in;
  Slot guard = 0;  ///< 0 for none.
  Site site = 0;
  bool guard_negated = false;
  bool is_first = false;  ///< Of those for one instruction of the text.

  // Modifiers, each for the opcodes that have it.
  Type type;
  Type source_type;
  std::array<Type, 2> other_types{};  ///< Of B and C in a product of matrices.
  std::uint8_t role = 0;              ///< Which of them is moved.
  bool is_transposed = false;
  Space space = Space::Generic;
  Rounding rounding = Rounding::Nearest;
  bool flushes = false;    ///< .ftz
  bool saturates = false;  ///< .sat or .satfinite
  bool relu = false;
  bool is_strong = false;
  bool is_aligned = false;       ///< All lanes must come to this very instruction.
  bool leaves_function = false;  ///< A call or a return.
  bool is_vector_load = false;   ///< If so, linking drops unread elements from both ends of `out`.
  std::uint32_t mode = 0;
  std::uint32_t alignment = 1;
  std::uint32_t skipped = 0;           ///< Bytes of a vector that come before the first element of `out`.
  std::uint64_t offset = 0;            ///< Of an address.
  std::vector<std::uint32_t> targets;  ///< Of a branch.
  Compute inner = nullptr;             ///< What `compute` wraps.
  Finish finish = nullptr;
};

struct Span {
  std::uint64_t offset = 0;
  std::uint64_t bytes = 0;
};

/// A function has one frame in local memory and one set of registers, so it cannot call itself.
struct Callee {
  std::uint32_t entry = 0;
  Slot return_address = 0;
  std::vector<Span> parameters;
  std::vector<Span> results;
  bool is_linked = false;
};

struct SharedVariable {
  std::string name;
  std::uint64_t bytes = 0;
};

/// A special register that stays as it is while a thread lives.
struct Special {
  Slot slot;
  std::uint64_t (*value)(const Warp&, unsigned lane, unsigned axis);
  unsigned axis;
};

struct Program {
  Module* module = nullptr;
  const Function* kernel = nullptr;
  std::vector<Instruction> code;
  std::uint32_t entry = 0;
  std::vector<Lanes> constants;
  Slot slots = 0;
  std::vector<Special> specials;
  std::vector<Slot> never_written;  ///< Registers by which the compiler means an undefined value.
  std::vector<Callee> callees;      ///< By the index of the function in its module.
  std::vector<Span> parameters;
  std::uint64_t parameter_bytes = 0;
  std::uint64_t local_bytes = 0;
  std::vector<SharedVariable> shared;  ///< By number, as in addresses.h.
  std::uint64_t static_shared_bytes = 0;
  std::vector<std::string> gaps;  ///< What is said on reaching an instruction that is not implemented.
};

}  // namespace lockstep::ptx
