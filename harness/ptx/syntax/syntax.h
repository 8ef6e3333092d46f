// A PTX file as it is written. Its names are views of the text.
#pragma once

#include <lockstep/ptx_device.h>

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "harness/ptx/syntax/types.h"

namespace lockstep::ptx {

/// An index into Syntax::lines.
using Site = std::uint16_t;
inline constexpr Site kNoSite = UINT16_MAX;

struct SourceLine {
  std::string file;  ///< Empty where the compiler gave none; the line is then the PTX's own.
  std::uint32_t line = 0;
  bool is_library = false;  ///< In a header of the toolkit, the system, Triton or lockstep.

  [[nodiscard]] std::string name() const;
};

struct Operand {
  enum Kind : std::uint8_t { Name, Integer, Float32, Float64, Address, Vector, List, Pair };
  Kind kind = Name;
  bool negated = false;
  std::string_view name = {};  ///< Of a Name, or the base of an Address.
  std::uint64_t bits = 0;      ///< A number, or the offset from a name.
  std::vector<Operand> parts = {};

  /// A number's bits as an operand of this type.
  [[nodiscard]] std::uint64_t bits_as(Type type) const;
};

struct Variable {
  Space space = Space::Register;
  std::string_view name;
  Type type;
  std::uint32_t alignment = 1;
  std::uint64_t bytes = 0;
  std::uint32_t numbered = 0;  ///< N in %r<N>.
  bool is_extern = false;
  std::vector<Operand> initial;
};

struct Statement {
  enum Kind : std::uint8_t { Instruction, Label, Open, Close, Declaration };
  Kind kind = Instruction;
  bool guard_negated = false;
  bool is_contended = false;  ///< As SourceMap::is_contended.
  Site site = 0;
  std::uint32_t variable = 0;  ///< Of a Declaration, in Function::variables.
  std::string_view name = {};  ///< An opcode with its modifiers, or a label.
  std::string_view guard = {};
  std::vector<Operand> operands = {};
};

struct Function {
  std::string_view name;
  bool is_kernel = false;
  Site site = 0;
  std::vector<Variable> results;
  std::vector<Variable> parameters;
  std::vector<Variable> variables;
  std::vector<Statement> body;  ///< With its braces, so empty only if it is defined elsewhere.
  Extent max_threads{};         ///< Zeros where there is no such directive.
  Extent required_threads{};
  Extent required_cluster{};
};

struct Syntax {
  int target = 0;  ///< 90 for sm_90.
  std::vector<Variable> variables;
  std::vector<Function> functions;
  std::vector<SourceLine> lines;
};

/// Throws Malformed or Unimplemented.
Syntax parse(std::string_view text);

}  // namespace lockstep::ptx
