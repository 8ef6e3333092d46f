#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstdlib>
#include <random>

#include "harness/ptx/errors.h"
#include "harness/ptx/program/module.h"

namespace lockstep::ptx {
namespace {

using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

constexpr std::string_view kHeader = ".version 8.0\n.target sm_90\n.address_size 64\n";

/// Something of every kind that the parser and the decoders know.
constexpr std::string_view kSample = R"(
.extern .func (.param .b32 r) vprintf (.param .b64 a, .param .b64 b);
.func (.param .b32 result) twice (.param .b32 x) { .reg .b32 %r<2>; ld.param.u32 %r0, [x]; st.param.b32 [result+0], %r0; ret; }
.global .align 8 .u64 table[2] = {twice, generic(numbers)+4};
.const .f32 numbers[2][2] = {{1.5, 0f3F800000}, {-2.0e-3, 0}};
.extern .shared .align 16 .b8 dynamic[];
.visible .entry kernel (.param .u64 .ptr .global .align 16 data, .param .align 8 .b8 more[24]) .maxntid 256, 1, 1 .minnctapersm 2 {
  .reg .pred %p<3>; .reg .b16 %h<2>; .reg .b32 %r<9>; .reg .b64 %rd<4>; .reg .b128 %q;
  .local .align 4 .b8 depot[32]; .shared .b32 tile[64];
  .loc 1 7 2
  ld.param.v2.u32 {%r1, %r2}, [more+8]; mov.u32 %r3, %tid.x; mov.b64 %rd1, {%r1, %r2}; mov.b128 {%rd1, %rd2}, %q;
  .loc 2 30 5, function_name $L__info_string0+3, inlined_at 1 7 2
TOP: setp.lt.and.s32 %p1|%p2, %r1, -0x10, !%p1; @!%p1 bra.uni TOP;
  madc.hi.cc.u32 %r1, %r2, 017, 0b11U; cvt.rn.satfinite.e4m3x2.f32 %h1, %r1, 0d3FF0000000000000; fma.rz.ftz.f32 %r1, %r1, %r2, 1.0;
  set.gt.u32.f16x2 %r1, %r2, %r3; prmt.b32.f4e %r1, %r2, %r3, %r4; bfe.s64 %rd1, %rd2, 3, 9; shr.s16 %h1, %h0, 3;
  { .reg .b32 inner; shfl.sync.up.b32 inner|%p1, %r1, 1, 0, -1; } /* a comment */ bar.red.popc.u32 %r1, 0, 64, %p1;
  atom.acq_rel.gpu.shared::cta.cas.b32 %r1, [tile+4], 0, 1; st.global.v4.b32 [%rd1+-16], {%r1, %r2, %r3, 0};
  cp.async.cg.shared.global [%r1], [%rd1], 16, %r2; mbarrier.try_wait.parity.shared.b64 %p1, [dynamic], %r1;
  mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 {%r1, %r2, %r3, %r4}, {%r5, %r6}, {%r7}, {%r1, %r2, %r3, %r4};
  wmma.load.a.sync.aligned.row.m16n16k16.bf16 {%r1, %r2, %r3, %r4}, [%rd1], 16; ldmatrix.sync.aligned.m8n8.x1.b16 {%r1}, [%rd1];
  { .param .b32 in; .param .b32 out; call.uni (out), twice, (in);
    shape: .callprototype (.param .b32 _) _ (.param .b32 _); call (out), %rd1, (in), shape; }
CASES: .branchtargets TOP, END; brx.idx %r1, CASES; .pragma "nounroll";
END: ret;
}
.file 1 "/a b/mine.cu"
.file 2 "/usr/include/theirs.h", 0, 0
.section .debug_str { $L__info_string0: .b8 95,90,0 }
)";

std::size_t gaps_in(const std::string& text) {
  Heap heap;
  return Module(text, heap).program("kernel").gaps.size();
}

TEST(MalformedPtx, IsNamedWithItsLine) {
  const auto with_body = [](const char* body) {
    return [body] { gaps_in(fmt::format("{}.entry kernel() {{\n{}\n}}", kHeader, body)); };
  };
  EXPECT_THAT(with_body("mov.u32 %r1 0;"),
              ThrowsMessage<Malformed>(HasSubstr("PTX line 5: expected \";\", and found \"0\"")));
  EXPECT_THAT(with_body("mov.u32 %r1, 0;"),
              ThrowsMessage<Malformed>(HasSubstr("PTX line 5: mov.u32 needs a register")));
  EXPECT_THAT(with_body("bra NOWHERE;"), ThrowsMessage<Malformed>(HasSubstr("NOWHERE is none")));
  EXPECT_THAT([] { gaps_in("\177ELF"); }, ThrowsMessage<Malformed>(HasSubstr("expected \".version\"")));
}

/// LOCKSTEP_MUTATIONS asks for more of them, which is worth doing under a sanitizer.
TEST(MalformedPtx, GetsAMessageAfterAnyMutation) {
  const std::string sample = std::string(kHeader) + std::string(kSample);
  ASSERT_EQ(gaps_in(sample), 0U);
  const char* asked = std::getenv("LOCKSTEP_MUTATIONS");
  const unsigned long count = asked != nullptr ? std::stoul(asked) : 10000;
  std::mt19937 random(1);
  const auto boundary = [&](const std::string& text, std::size_t from) {
    return std::min(text.find_first_of(" .,;{}[]()", from), text.size());
  };
  unsigned long refused = 0;
  for (unsigned long i = 0; i < count; ++i) {
    std::string text = sample;
    for (unsigned edits = 1 + random() % 3; edits > 0 && !text.empty(); --edits) {
      const std::size_t at = boundary(text, random() % text.size());
      const std::size_t from = boundary(sample, random() % sample.size());
      const std::string pieces[] = {"", sample.substr(from, boundary(sample, from + 1) - from),
                                    std::string(1, static_cast<char>(random())),
                                    " " + std::to_string(std::uint64_t{1} << random() % 64)};
      text.replace(at, random() % 50 == 0 ? text.size() : random() % 2 * (boundary(text, at + 1) - at),
                   pieces[random() % 2 == 0 ? 1 : random() % 4]);
    }
    try {
      gaps_in(text);
    } catch (const Malformed&) {
      ++refused;
    } catch (const Unimplemented&) {
      ++refused;
    }
  }
  EXPECT_GT(refused, count / 4);
  EXPECT_LT(refused, count - count / 20);
}

}  // namespace
}  // namespace lockstep::ptx
