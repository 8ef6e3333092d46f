#include "harness/ptx/syntax/operands.h"

#include <bit>
#include <charconv>

#include "harness/ptx/errors.h"

namespace lockstep::ptx {
namespace {

constexpr int kDeepest = 4;

Operand read_number(Tokens& tokens) {
  const bool is_negative = tokens.accept("-");
  const std::string_view text = tokens.peek();
  const char* end = text.data() + text.size();
  const char mark = text.size() > 2 && text[0] == '0' ? static_cast<char>(text[1] | ' ') : '\0';
  Operand number{Operand::Float64};
  if (mark == 'f' || mark == 'd') {
    if (mark == 'f') number.kind = Operand::Float32;
    if (text.size() != (mark == 'f' ? 10U : 18U) ||
        std::from_chars(text.data() + 2, end, number.bits, 16).ptr != end)
      tokens.fail("a float's bits");
  } else if (text.find('.') != std::string_view::npos) {
    double value = 0;
    if (std::from_chars(text.data(), end, value).ptr != end) tokens.fail("a number");
    number.bits = std::bit_cast<std::uint64_t>(value);
  } else {
    const std::uint64_t value = tokens.integer();
    return {.kind = Operand::Integer, .bits = is_negative ? 0 - value : value};
  }
  tokens.next();
  if (is_negative) number.bits ^= std::uint64_t{1} << (mark == 'f' ? 31 : 63);
  return number;
}

std::uint64_t read_offset(Tokens& tokens) {
  std::uint64_t offset = 0;
  while (tokens.accept("+") || tokens.peek() == "-") offset += read_number(tokens).bits;
  return offset;
}

Operand read_list(Tokens& tokens, Operand::Kind kind, std::string_view closer, int depth) {
  Operand list{kind};
  if (tokens.accept(closer)) return list;
  do {
    list.parts.push_back(read_operand(tokens, depth + 1));
  } while (tokens.accept(","));
  tokens.expect(closer);
  return list;
}

}  // namespace

std::uint64_t Operand::bits_as(Type type) const {
  if (kind == Integer) return type.kind == Type::Predicate ? std::uint64_t{bits != 0} : bits;
  if (kind == Float64 && type == kF32)
    return std::bit_cast<std::uint32_t>(static_cast<float>(std::bit_cast<double>(bits)));
  if (kind == Float32 && type == kF64)
    return std::bit_cast<std::uint64_t>(double{std::bit_cast<float>(static_cast<std::uint32_t>(bits))});
  return bits;
}

Operand read_operand(Tokens& tokens, int depth) {
  if (depth > kDeepest) tokens.fail("an operand that is less deeply nested");
  if (tokens.accept("{")) return read_list(tokens, Operand::Vector, "}", depth);
  if (tokens.accept("(")) return read_list(tokens, Operand::List, ")", depth);
  if (tokens.accept("[")) {
    Operand address = read_list(tokens, Operand::List, "]", depth);
    // Only textures and tensor maps have several parts.
    if (address.parts.size() != 1 || address.parts[0].kind > Operand::Integer) return address;
    return {.kind = Operand::Address, .name = address.parts[0].name, .bits = address.parts[0].bits};
  }
  Operand operand;
  if (tokens.at_number() || tokens.peek() == "-") {
    operand = read_number(tokens);
  } else {
    operand.negated = tokens.accept("!");
    operand.name = tokens.word();
  }
  operand.bits += read_offset(tokens);
  if (!tokens.accept("|")) return operand;
  return {.kind = Operand::Pair, .parts = {operand, read_operand(tokens, depth + 1)}};
}

std::vector<Operand> read_initial_values(Tokens& tokens) {
  std::vector<Operand> values;
  std::size_t open = 0;
  do {
    while (tokens.accept("{")) ++open;
    if (tokens.accept("generic")) {
      tokens.expect("(");
      values.push_back({.name = tokens.word()});
      tokens.expect(")");
      values.back().bits = read_offset(tokens);
    } else {
      values.push_back(read_operand(tokens, kDeepest));
    }
    if (tokens.peek() == "(")
      throw Unimplemented("PTX line {}: a part of an address as an initial value", tokens.line());
    while (open > 0 && tokens.accept("}")) --open;
  } while (open > 0 && tokens.accept(","));
  if (open > 0) tokens.expect("}");
  return values;
}

}  // namespace lockstep::ptx
