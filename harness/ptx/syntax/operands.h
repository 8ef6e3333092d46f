// Reading operands and initial values.
#pragma once

#include "harness/ptx/syntax/syntax.h"
#include "harness/ptx/syntax/tokens.h"

namespace lockstep::ptx {

Operand read_operand(Tokens& tokens, int depth = 0);

/// What follows "=", with nested braces flattened.
std::vector<Operand> read_initial_values(Tokens& tokens);

}  // namespace lockstep::ptx
