#include "harness/ptx/program/linker.h"

namespace lockstep::ptx {
namespace {

struct Life {
  std::size_t last = 0;     ///< The last instruction that names it.
  std::size_t stretch = 0;  ///< The run of instructions, with no label in it, of the first.
  bool is_seen = false;
  bool is_read = false;
  bool is_brief = false;  ///< Whether it stays within that run, and is written there before it is read.
  bool is_written = false;
  Slot slot = 0;
};

bool is_register(Slot slot) {
  return slot != 0 && (slot & kConstantBit) == 0;
}

std::vector<Life> study(const Program& program, Slot registers) {
  std::vector<bool> is_target(program.code.size());
  for (const Instruction& instruction : program.code) {
    for (const std::uint32_t target : instruction.targets) is_target[target] = true;
  }
  std::vector<Life> lives(registers + 1);
  std::size_t stretch = 0;
  for (std::size_t at = 0; at < program.code.size(); ++at) {
    const Instruction& instruction = program.code[at];
    if (is_target[at] || instruction.leaves_function) ++stretch;
    const auto see = [&](Slot slot, bool is_read) {
      if (!is_register(slot)) return;
      Life& life = lives[slot];
      if (!life.is_seen) life = {at, stretch, true, false, !is_read && instruction.guard == 0};
      life.last = at;
      (is_read ? life.is_read : life.is_written) = true;
      life.is_brief = life.is_brief && life.stretch == stretch;
    };
    see(instruction.guard, true);
    for (const Slot slot : instruction.in) see(slot, true);
    for (const Slot slot : instruction.out) see(slot, false);
    if (instruction.leaves_function) ++stretch;
  }
  return lives;
}

/// nvcc widens a read of three words to four. The fourth is neither out of bounds nor a race.
void drop_unread(Instruction& load, const std::vector<Life>& lives) {
  while (load.out.size() > 1 && !lives[load.out.back()].is_read) load.out.pop_back();
  while (load.out.size() > 1 && !lives[load.out.front()].is_read) {
    load.out.erase(load.out.begin());
    load.skipped += load.type.bytes();
  }
}

}  // namespace

void assign_slots(Program& program, Slot registers) {
  std::vector<Life> lives = study(program, registers);
  program.slots = static_cast<Slot>(program.constants.size());
  std::vector<Slot> spare;
  std::vector<Slot> ended;
  const auto assign = [&](Slot& slot, std::size_t at) {
    if (!is_register(slot)) {
      slot &= ~kConstantBit;
      return;
    }
    Life& life = lives[slot];
    if (life.slot == 0 && life.is_brief && !spare.empty()) {
      life.slot = spare.back();
      spare.pop_back();
    }
    if (life.slot == 0) life.slot = program.slots++;
    if (life.is_brief && life.last == at) {
      ended.push_back(life.slot);
      life.is_brief = false;
    }
    slot = life.slot;
  };
  for (std::size_t at = 0; at < program.code.size(); ++at) {
    Instruction& instruction = program.code[at];
    if (instruction.is_vector_load) drop_unread(instruction, lives);
    assign(instruction.guard, at);
    for (Slot& slot : instruction.in) assign(slot, at);
    for (Slot& slot : instruction.out) assign(slot, at);
    spare.insert(spare.end(), ended.begin(), ended.end());
    ended.clear();
  }
  for (Special& special : program.specials) {
    lives[special.slot].is_written = true;
    assign(special.slot, SIZE_MAX);
  }
  for (Callee& callee : program.callees) {
    lives[callee.return_address].is_written = true;
    assign(callee.return_address, SIZE_MAX);
  }
  for (const Life& life : lives) {
    if (life.is_read && !life.is_written) program.never_written.push_back(life.slot);
  }
}

}  // namespace lockstep::ptx
