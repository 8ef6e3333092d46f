// Follows values that were never written through registers, bit by bit. Reading one is harmless, and
// libraries do it; it is a finding only where it decides something.
#include <algorithm>

#include "harness/ptx/machine/warp.h"

namespace lockstep::ptx {
namespace {

constexpr unsigned kTrials = 7;

/// Something else that an operand's unwritten bits could have held. With `other`, an equality can come true.
std::uint64_t filling(unsigned trial, std::size_t operand, std::uint64_t own, std::uint64_t other) {
  constexpr std::uint64_t kAll = ~std::uint64_t{0};
  constexpr std::uint64_t kSigns = 0x8000'0000'8000'8000;
  const std::uint64_t fillings[kTrials] = {
      ~own, 0, kAll, other, operand % 2 == 0 ? kAll : 0, ~kSigns & ~(kSigns >> 7), ~(kSigns >> 7)};
  return fillings[trial];
}

}  // namespace

void Warp::taint(Slot slot, unsigned lane, std::uint64_t unwritten, Site origin) {
  unwritten_lanes_[slot] |= bit(lane);
  unwritten_[slot - constants_][lane] = unwritten;
  origins_[slot] = origin;
}

/// No instruction needs a rule of its own: it runs again with other fillings of the unwritten bits, and the
/// bits of the result that change are unwritten. So a mask, a shift or a select that drops them is seen to.
void Warp::compute_with_unwritten(const Instruction& instruction, Mask lanes) {
  const std::vector<Slot>& in = instruction.in;
  Sources sources{};
  Mask doubtful = 0;
  Site origin = kNoSite;
  for (std::size_t i = 0; i < sources.size(); ++i) {
    sources[i] = &read(in[i]);
    if ((unwritten_lanes_[in[i]] & lanes) != 0 && origin == kNoSite) origin = origins_[in[i]];
    doubtful |= unwritten_lanes_[in[i]] & lanes;
  }
  Lanes result;
  instruction.compute(instruction, lanes, result, sources);

  Lanes changed{};
  std::array<Lanes, 4> filled;
  for (unsigned trial = 0; trial < kTrials; ++trial) {
    Sources tried = sources;
    for (std::size_t i = 0; i < sources.size(); ++i) {
      if ((unwritten_lanes_[in[i]] & lanes) == 0) continue;
      tried[i] = &(filled[i] = *sources[i]);
      const std::size_t first_alike = static_cast<std::size_t>(std::ranges::find(in, in[i]) - in.begin());
      for (const unsigned lane : Each{unwritten_lanes_[in[i]] & lanes}) {
        std::uint64_t& bits = filled[i][lane];
        bits ^= (bits ^ filling(trial, first_alike, bits, (*sources[first_alike ^ 1])[lane])) &
                unwritten_[in[i] - constants_][lane];
      }
    }
    Lanes other;
    instruction.compute(instruction, doubtful, other, tried);
    for (const unsigned lane : Each{doubtful}) changed[lane] |= other[lane] ^ result[lane];
  }
  for (const unsigned lane : Each{lanes})
    set(instruction.out[0], lane, {result[lane], changed[lane]}, origin);
}

std::string Warp::unwritten_value(Slot slot) const {
  if (origins_[slot] == kNoSite) return "a variable that was never written";
  return fmt::format("a value that was never written, which {} read", where(origins_[slot]));
}

void Warp::check_written(const Instruction& instruction, Slot slot, Mask lanes, unsigned bits,
                         const char* use) const {
  for (const unsigned lane : Each{lanes}) {
    if ((get(slot, lane).unwritten & low_bits(bits)) != 0)
      fail(Fault::Uninitialised, instruction, lane, fmt::format("{} {}", use, unwritten_value(slot)));
  }
}

}  // namespace lockstep::ptx
