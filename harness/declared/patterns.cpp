// Reads "x: T[rows, cols], w: T[cols] -> T[rows, cols]".
#include <algorithm>
#include <cctype>

#include "harness/declared/signature.h"
#include "harness/support/errors.h"

namespace lockstep::harness {
namespace {

void read_dtype(Tokens& tokens, TensorPattern& pattern) {
  const std::string word = tokens.take_name("a dtype");
  // So a misspelt dtype is an error, and not a variable.
  if (std::isupper(static_cast<unsigned char>(word[0])) != 0) {
    pattern.dtype_variable = word;
    return;
  }
  pattern.dtype = within("a dtype variable starts with a capital", [&] { return parse_dtype(word); });
  if (is_complex(pattern.dtype)) throw BadInput("declare complex numbers as floats with a last axis of 2");
}

void read_type(Tokens& tokens, TensorPattern& pattern, bool is_output) {
  read_dtype(tokens, pattern);
  tokens.expect("[");
  pattern.has_any_shape = is_output && tokens.take("...");
  while (!pattern.has_any_shape && tokens.peek() != "]") {
    pattern.axes.push_back(Expression::read(tokens));
    if (!tokens.take(",")) break;
  }
  tokens.expect("]");
  if (pattern.axes.size() > kMaxRank) throw BadInput("a tensor has more than {} axes", kMaxRank);
}

void read_input(Tokens& tokens, Signature& signature) {
  TensorPattern input{tokens.take_name("the name of an input")};
  if (std::ranges::count(signature.inputs, input.name, &TensorPattern::name) > 0)
    throw BadInput("two inputs are named {}", input.name);
  if (!tokens.take(":")) tokens.fail("\":\", as in \"x: T[n]\",");
  read_type(tokens, input, false);
  signature.inputs.push_back(input);
}

void read_output(Tokens& tokens, Signature& signature) {
  const std::size_t place = signature.outputs.size();
  const auto input = std::ranges::find(signature.inputs, tokens.peek(), &TensorPattern::name);
  if (input != signature.inputs.end() &&
      (tokens.peek(1) == "," || tokens.peek(1).empty() || tokens.peek(1) == ")")) {
    const auto source = static_cast<std::size_t>(input - signature.inputs.begin());
    if (std::ranges::any_of(signature.in_place, [&](const auto& pair) { return pair.second == source; }))
      throw BadInput("{} is written in place twice", input->name);
    tokens.take_any();
    signature.in_place[place] = source;
    signature.outputs.push_back(*input);
    return;
  }
  TensorPattern& output = signature.outputs.emplace_back(TensorPattern{fmt::format("output {}", place)});
  if (tokens.peek(1) == ":") {
    output.name = tokens.take_name("the name of an output");
    tokens.expect(":");
  }
  read_type(tokens, output, true);
}

/// People put brackets round either list, and a comma after its last item.
void read_list(Tokens& tokens, Signature& signature, void (*read_item)(Tokens&, Signature&)) {
  const bool is_bracketed = tokens.take("(");
  do {
    read_item(tokens, signature);
  } while (tokens.take(",") && !tokens.at_end() && tokens.peek() != ")" && tokens.peek() != "->");
  if (is_bracketed) tokens.expect(")");
}

}  // namespace

void read_patterns(std::string_view text, Signature& signature) {
  Tokens tokens(text);
  read_list(tokens, signature, read_input);
  if (!tokens.take("->")) tokens.fail(R"("," or "->")");
  read_list(tokens, signature, read_output);
  if (!tokens.at_end()) tokens.fail("\",\" or the end");
}

}  // namespace lockstep::harness
