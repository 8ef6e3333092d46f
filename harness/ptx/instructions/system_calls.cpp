// printf, assert, malloc and free in kernels.
#include <fmt/printf.h>

#include "harness/ptx/instructions/lanewise.h"
#include "harness/ptx/instructions/opcodes.h"
#include "harness/ptx/machine/access.h"

namespace lockstep::ptx {
namespace {

/// One lane's call.
class Call {
 public:
  Call(Warp& warp, Self self, unsigned lane)
      : warp_(&warp), self_(&self), lane_(lane), access_(warp, self, Space::Generic, "reads") {}

  U64 at(U64 address, unsigned bytes) { return access_.load(lane_, address, bytes).bits; }
  U64 argument(std::size_t index) { return at(warp_->read(self_->in[index])[0], 8); }
  void answer(U64 value, unsigned bytes) {
    access_.store(lane_, warp_->read(self_->in.back())[0], bytes, {value});
  }

  std::string text(U64 address) {
    std::string text;
    while (const auto c = static_cast<char>(at(address++, 1))) text += c;
    return text;
  }

 private:
  Warp* warp_;
  const Instruction* self_;
  unsigned lane_;
  Access access_;
};

std::string format_one(Call& call, const std::string& conversion, U64& next) {
  const char kind = conversion.back();
  if (kind == '%') return "%";
  const bool is_float = std::string_view("aAeEfFgG").find(kind) != std::string_view::npos;
  const unsigned bytes = is_float || conversion.find_first_of("lzsp") != std::string::npos ? 8 : 4;
  next = (next + bytes - 1) / bytes * bytes + bytes;
  const U64 bits = call.at(next - bytes, bytes);
  try {
    if (is_float) return fmt::sprintf(conversion, from_bits<double>(bits));
    if (kind == 's') return fmt::sprintf(conversion, call.text(bits));
    if (kind == 'p') return fmt::format("{:#x}", bits);
    return bytes == 8 ? fmt::sprintf(conversion, bits) : fmt::sprintf(conversion, from_bits<U32>(bits));
  } catch (const fmt::format_error&) {
    return conversion;
  }
}

void print(Warp& warp, Self self, Mask lanes) {
  for (const unsigned lane : Each{lanes}) {
    Call call(warp, self, lane);
    const std::string format = call.text(call.argument(0));
    U64 next = call.argument(1);
    std::string line;
    for (std::size_t at = 0; at < format.size(); ++at) {
      const std::size_t end =
          format[at] == '%' ? format.find_first_of("%aAcdeEfFgGiopsuxX", at + 1) : std::string::npos;
      line += end == std::string::npos ? format.substr(at, 1)
                                       : format_one(call, format.substr(at, end + 1 - at), next);
      if (end != std::string::npos) at = end;
    }
    std::fputs(line.c_str(), stdout);
    call.answer(0, 4);
  }
  std::fflush(stdout);
}

void fail_assertion(Warp& warp, Self self, Mask lanes) {
  Call call(warp, self, first_of(lanes));
  warp.fail(Fault::DeviceFault, self, first_of(lanes),
            fmt::format("fails the assertion {}", call.text(call.argument(0))));
}

void allocate(Warp& warp, Self self, Mask lanes) {
  constexpr U64 kHeapBytes = 8 << 20;
  for (const unsigned lane : Each{lanes}) {
    Call call(warp, self, lane);
    const U64 bytes = call.argument(0);
    call.answer(
        bytes > kHeapBytes
            ? 0
            : warp.grid().heap().allocate(bytes, "memory from malloc at " + warp.where(self.site)).address(),
        8);
  }
}

void release(Warp& warp, Self self, Mask lanes) {
  for (const unsigned lane : Each{lanes}) {
    const U64 address = Call(warp, self, lane).argument(0);
    if (address == 0) continue;
    const Allocation* allocation = warp.grid().heap().near(address);
    if (allocation == nullptr || allocation->address() != address ||
        !allocation->name.starts_with("memory from malloc"))
      warp.fail(Fault::OutOfBounds, self, lane, "frees what malloc did not give");
    warp.grid().forget(address);
    warp.grid().heap().release(allocation->data);
  }
}

}  // namespace

const SystemCall* system_call_named(std::string_view name) {
  static constexpr SystemCall kCalls[] = {{"vprintf", 2, 1, print},
                                          {"__assertfail", 5, 0, fail_assertion},
                                          {"malloc", 1, 1, allocate},
                                          {"free", 1, 0, release}};
  for (const SystemCall& call : kCalls) {
    if (call.name == name) return &call;
  }
  return nullptr;
}

}  // namespace lockstep::ptx
