// Branches, calls, and the ends of a thread.
#include "harness/ptx/instructions/lanewise.h"
#include "harness/ptx/instructions/opcodes.h"
#include "harness/ptx/machine/access.h"

namespace lockstep::ptx {
namespace {

/// Calls `action` with each value that the lanes hold, and the lanes that hold it.
template <class Action>
void for_each_value(const Lanes& values, Mask lanes, U64 significant, Action action) {
  while (lanes != 0) {
    const U64 value = values[first_of(lanes)] & significant;
    Mask alike = 0;
    for (const unsigned lane : Each{lanes}) alike |= (values[lane] & significant) == value ? bit(lane) : 0;
    lanes &= ~alike;
    action(value, alike);
  }
}

void decode_branch(Decoder& d) {
  d.take("uni");
  d.form.targets = d.labels(0);
  d.emit(+[](Warp& warp, Self self, Mask lanes) { warp.jump(lanes, self.targets[0]); }, {}, {});
}

void branch_by_index(Warp& warp, Self self, Mask lanes) {
  for_each_value(warp.decided(self, self.in[0], lanes, 32, "branches on"), lanes, UINT32_MAX,
                 [&](U64 index, Mask alike) {
                   if (index >= self.targets.size())
                     warp.fail(Fault::DeviceFault, self, first_of(alike), "jumps past the end of its table");
                   warp.jump(alike, self.targets[index]);
                 });
}

void decode_indexed_branch(Decoder& d) {
  d.take("uni");
  Decoder::support(d.take("idx"));
  d.form.targets = d.labels(1);
  d.emit(branch_by_index, {}, {d.source(0, kB32)});
}

const Callee& callee_at(const Warp& warp, Self self, U64 address, Mask lanes) {
  const std::vector<Callee>& callees = warp.program().callees;
  const U64 index = address - kFunctionWindow;
  if (index >= callees.size() || !callees[index].is_linked)
    warp.fail(Fault::DeviceFault, self, first_of(lanes), "calls what is no function");
  return callees[index];
}

/// Between the callee's frame and the caller's variables, whose addresses and sizes follow the function in
/// `in`.
void pass(Warp& warp, Self self, Mask lanes, const std::vector<Span>& spans, bool is_inward) {
  if (self.in.size() != 1 + 2 * spans.size())
    warp.fail(Fault::DeviceFault, self, first_of(lanes), "calls a function of another type");
  for (std::size_t i = 0; i < spans.size(); ++i) {
    const U64 own = warp.read(self.in[1 + 2 * i])[0] - kLocalWindow;
    const U64 bytes = std::min(spans[i].bytes, warp.read(self.in[2 + 2 * i])[0]);
    for (const unsigned lane : Each{lanes}) {
      for (std::byte* memory : {warp.local.data, warp.local.unwritten}) {
        std::byte* frame = memory + lane * warp.local.lane_stride;
        std::memmove(frame + (is_inward ? spans[i].offset : own), frame + (is_inward ? own : spans[i].offset),
                     bytes);
      }
    }
  }
}

void call(Warp& warp, Self self, Mask lanes) {
  const U32 next = warp.next();
  for_each_value(warp.decided(self, self.in[0], lanes, 64, "calls"), lanes, ~U64{0},
                 [&](U64 address, Mask alike) {
                   const Callee& callee = callee_at(warp, self, address, alike);
                   Lanes& return_addresses = warp.write(callee.return_address, alike);
                   for (const unsigned lane : Each{alike}) {
                     if (std::exchange(return_addresses[lane], next) != 0)
                       throw Unimplemented("{}: the PTX interpreter does not implement recursion",
                                           warp.where(self.site));
                   }
                   pass(warp, self, alike, callee.parameters, true);
                   warp.jump(alike, callee.entry);
                 });
}

void take_results(Warp& warp, Self self, Mask lanes) {
  for_each_value(warp.read(self.in[0]), lanes, ~U64{0}, [&](U64 address, Mask alike) {
    pass(warp, self, alike, callee_at(warp, self, address, alike).results, false);
  });
}

std::vector<Slot> with_variables(Decoder& d, Slot function, const Operand* list) {
  std::vector<Slot> in{function};
  for (const Operand& part : list != nullptr ? list->parts : std::vector<Operand>{}) {
    const Variable* variable = d.variable(part);
    Decoder::support(variable != nullptr && variable->space == Space::Parameter &&
                     is_in(kLocalWindow, d.linker().address(*variable)));
    in.push_back(d.constant(d.linker().address(*variable)));
    in.push_back(d.constant(variable->bytes));
  }
  return in;
}

void decode_call(Decoder& d) {
  d.take("uni");
  std::size_t next = 0;
  const auto take_list = [&] {
    return next < d.operand_count() && d.operand(next).kind == Operand::List ? &d.operand(next++) : nullptr;
  };
  const Operand* results = take_list();
  const Operand& name = d.operand(next++);
  const Operand* arguments = take_list();
  d.ignore_the_rest();  // A prototype.

  const Function* function = d.linker().module().function(name.name);
  if (const SystemCall* system =
          function != nullptr && function->body.empty() ? system_call_named(name.name) : nullptr) {
    const std::vector<Slot> in = with_variables(d, 0, arguments);
    const std::vector<Slot> out = with_variables(d, 0, results);
    Decoder::support(in.size() == 1 + 2 * system->arguments && out.size() == 1 + 2 * system->results);
    std::vector<Slot> addresses;
    for (const auto* side : {&in, &out}) {
      for (std::size_t i = 1; i < side->size(); i += 2) addresses.push_back((*side)[i]);
    }
    return d.emit(system->effect, {}, addresses);
  }
  function != nullptr ? d.linker().require(*function) : d.linker().require_all();
  const Slot address = d.source(name, kB64);
  d.form.leaves_function = true;
  d.emit(call, {}, with_variables(d, address, arguments));
  if (results != nullptr) d.emit(take_results, {}, with_variables(d, address, results));
}

void end(Warp& warp, Self /*self*/, Mask lanes) {
  warp.exit(lanes);
}

void return_to_caller(Warp& warp, Self self, Mask lanes) {
  Lanes& addresses = warp.write(self.in[0], lanes);
  for_each_value(addresses, lanes, ~U64{0},
                 [&](U64 address, Mask alike) { warp.jump(alike, static_cast<U32>(address)); });
  for (const unsigned lane : Each{lanes}) addresses[lane] = 0;
}

void decode_return(Decoder& d) {
  d.take("uni");
  if (d.opcode() == "exit" || d.return_address() == 0) return d.emit(end, {}, {});
  d.emit(return_to_caller, {}, {d.return_address()});
}

void decode_trap(Decoder& d) {
  d.emit(+[](Warp& warp, Self self,
             Mask lanes) { warp.fail(Fault::DeviceFault, self, first_of(lanes), "traps"); },
         {}, {});
}

void decode_sleep(Decoder& d) {
  d.emit(+[](Warp& warp, Self, Mask) { warp.yield_at_next_loop(); }, {}, {d.source(0, d.take_type())});
}

/// Kernels never overlap here, and registers are not counted.
void ignore(Decoder& d) {
  d.ignore_the_rest();
}

void read_clock(Warp& warp, Self self, Mask lanes) {
  const U64 ticks = warp.grid().session().ticks += 1000;
  for (const unsigned lane : Each{lanes}) warp.set(self.out[0], lane, {ticks}, 0);
  // A loop that waits for a time will end.
  warp.grid().note_progress();
}

constexpr Opcode kControlOpcodes[] = {
    {"bra", decode_branch},      {"brx", decode_indexed_branch}, {"call", decode_call},
    {"ret", decode_return},      {"exit", decode_return},        {"trap", decode_trap},
    {"nanosleep", decode_sleep}, {"griddepcontrol", ignore},     {"setmaxnreg", ignore}};

}  // namespace

Effect clock_named(std::string_view name) {
  return name == "%clock" || name == "%clock64" || name == "%globaltimer" ? read_clock : nullptr;
}

Opcodes control_opcodes() {
  return kControlOpcodes;
}

}  // namespace lockstep::ptx
