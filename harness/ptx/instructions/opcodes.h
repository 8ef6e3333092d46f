// The instruction set, by family.
#pragma once

#include <span>

#include "harness/ptx/program/decoder.h"

namespace lockstep::ptx {

struct Opcode {
  std::string_view name;
  void (*decode)(Decoder&);
};
using Opcodes = std::span<const Opcode>;

/// These come first for a statement that has a float's type.
Opcodes float_opcodes();
Opcodes integer_opcodes();
Opcodes bit_opcodes();
Opcodes comparison_opcodes();
Opcodes conversion_opcodes();
Opcodes memory_opcodes();
Opcodes atomic_opcodes();
Opcodes async_opcodes();
Opcodes warp_opcodes();
Opcodes barrier_opcodes();
Opcodes control_opcodes();
Opcodes matrix_opcodes();

void decode_opcode(Decoder& decoder);

/// What reads %clock and its like, or null for another name.
Effect clock_named(std::string_view name);

/// A function that the toolkit supplies, such as vprintf.
struct SystemCall {
  std::string_view name;
  std::size_t arguments;
  std::size_t results;
  Effect effect;  ///< Its `in` has the address of each argument, and then of any result.
};
const SystemCall* system_call_named(std::string_view name);

/// The modifiers of an instruction that orders memory.
struct Ordering {
  bool is_given = false;
  bool releases = false;
  bool reaches_beyond_block = true;
};
Ordering take_ordering(Decoder& decoder);
/// Emits the release, if there is one.
void emit_release(Decoder& decoder, Ordering ordering);

}  // namespace lockstep::ptx
