#include "harness/ptx/instructions/opcodes.h"

#include <algorithm>

#include "harness/ptx/instructions/lanewise.h"

namespace lockstep::ptx {

void decode_opcode(Decoder& decoder) {
  for (const Opcodes family :
       {decoder.has_float_type() ? float_opcodes() : Opcodes{}, memory_opcodes(), bit_opcodes(),
        integer_opcodes(), comparison_opcodes(), control_opcodes(), conversion_opcodes(), warp_opcodes(),
        barrier_opcodes(), atomic_opcodes(), async_opcodes(), matrix_opcodes()}) {
    const auto found = std::ranges::find(family, decoder.opcode(), &Opcode::name);
    if (found != family.end()) return found->decode(decoder);
  }
  Decoder::support(false);
}

Compute sum_of_two() {
  return lanewise([](U64 a, U64 b) { return a + b; });
}

Compute copy_of_one() {
  return lanewise([](U64 a) { return a; });
}

}  // namespace lockstep::ptx
