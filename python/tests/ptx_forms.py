"""The instruction forms of the PTX interpreter, each as a kernel with seeded operands.

On a GPU, with ptxas and CuPy, `python ptx_forms.py` records the answers in ptx_answers.npz. The patterns give more
forms than exist; those that ptxas refuses are left out of the record.
"""

import hashlib
import itertools
import re
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

ANSWERS = Path(__file__).with_name("ptx_answers.npz")
BLOCKS, THREADS = 12, 64
COUNT = BLOCKS * THREADS
PITCH = 2 * COUNT  # Fragments of matrices reach past a thread's own operand.
FLOATS = {
    "f16": (5, 10),
    "bf16": (8, 7),
    "f32": (8, 23),
    "tf32": (8, 23),
    "f64": (11, 52),
    "e4m3": (4, 3),
    "e5m2": (5, 2),
}


@dataclass(frozen=True)
class Form:
    name: str
    body: str  #: It has operand k in %a64 to %e64, also narrower and as %a1, and at [%in<k>]. It sets %d64 or the like.
    types: tuple[str, ...]  #: Of the operands. With "~" in front, floats are such that sums of products are exact.
    result: str = "b64"


def bits_of(kind):
    element, _, pair = kind.lstrip("~").partition("x")
    bits = 1 if element == "pred" else sum(FLOATS[element]) + 1 if element in FLOATS else int(element[1:])
    return bits * (2 if pair else 1)


def expand(pattern):
    """As a shell expands braces."""
    parts = re.split(r"\{([^{}]*)\}", pattern)
    return [
        "".join(each)
        for each in itertools.product(*(part.split(",") if i % 2 else [part] for i, part in enumerate(parts)))
    ]


def register(letter, kind):
    return f"%{letter}{max(bits_of(kind), 16) if kind != 'pred' else 1}"


def plain(pattern, signature):
    """The signature has the result and the operands: T is the last type of the name, S the one before, W twice T."""
    for name in expand(pattern):
        *_, before, last = name.split(".")
        named = {"T": last, "S": before, "W": f"{last[0]}{2 * bits_of(last)}" if "W" in signature else ""}
        result, *types = (named.get(word, word) for word in signature.split())
        operands = ", ".join(register(letter, kind) for letter, kind in zip("dabce", [result, *types], strict=False))
        yield Form(name, f"{name} {operands};", tuple(types), result)


def written(pattern, body, types):
    """In the body $ is the name, and # the bits of its last type. In `types`, T is that type."""
    for name in expand(pattern):
        last = name.partition(" ")[0].rpartition(".")[2]
        text = body.replace("$", name.partition(" ")[0]).replace("?", name.partition(" ")[2])
        text = text.replace("#", str(max(bits_of(last), 16))) if "#" in body else text
        yield Form(name, text, tuple(last if word == "T" else word for word in types.split()))


INTEGERS, SIGNED, BITS = "{u16,s16,u32,s32,u64,s64}", "{s16,s32,s64}", "{b16,b32,b64}"
WORDS, HALVES, ROUNDED = "{u32,s32,u64,s64}", "{f16,f16x2,bf16,bf16x2}", "{.rn,.rz,.rm,.rp}"
ORDERED = "eq,ne,lt,le,gt,ge"
ANY_ORDER = ORDERED + ",equ,neu,ltu,leu,gtu,geu,num,nan"
SIZES = "{u8,s8,u16,s16,u32,s32,u64,s64}"

PLAIN = {
    "T T": [
        f"{{abs,neg}}.{SIGNED}",
        f"{{not,cnot}}.{BITS}",
        "not.pred",
        "brev.{b32,b64}",
        "mov.{pred,b16,u32,s64,f32,f64}",
        f"{{abs,neg}}{{,.ftz}}.{{f32,f64,{HALVES[1:]}",
        f"{{rcp,sqrt}}{ROUNDED}{{,.ftz}}.{{f32,f64}}",
        "{rcp,sqrt,rsqrt,sin,cos,lg2,ex2,tanh}.approx{,.ftz}.f32",
        "{rcp,rsqrt}.approx{,.ftz}.f64",
        f"{{ex2,tanh}}.approx{{,.ftz}}.{HALVES}",
    ],
    "T T T": [
        f"{{add,sub,mul.lo,mul.hi,div,rem,min,max}}.{INTEGERS}",
        "{add,sub}.sat.s32",
        "{add,min,max}.{u16x2,s16x2}",
        "{min,max}.relu.{s32,s16x2}",
        "mul24.{lo,hi}.{u32,s32}",
        "{and,or,xor}.{pred,b16,b32,b64}",
        "{add,sub,mul}{,.rn,.rz,.rm,.rp}{,.ftz}{,.sat}.{f32,f64}",
        f"{{add,sub,mul}}{{,.rn}}{{,.ftz}}{{,.sat}}.{HALVES}",
        "div{.approx,.full,.rn,.rz,.rm,.rp}{,.ftz}.{f32,f64}",
        "copysign.{f32,f64}",
        f"{{min,max}}{{,.ftz}}{{,.NaN}}{{,.xorsign.abs}}.{{f32,f64,{HALVES[1:]}",
    ],
    "T T T T": [
        f"{{mad.lo,mad.hi,sad}}.{INTEGERS}",
        "{mad,mad24}.hi.sat.s32",
        "mad24.{lo,hi}.{u32,s32}",
        f"{{fma,mad}}{ROUNDED}{{,.ftz}}{{,.sat}}.{{f32,f64}}",
        f"fma.rn{{,.ftz}}{{,.sat,.relu}}.{HALVES}",
        "shf.{l,r}.{wrap,clamp}.b32",
        "prmt.b32",
        "{dp4a,dp2a.lo,dp2a.hi}.{u32,s32}.{u32,s32}",
    ],
    "b32 b32 b32 b32": ["prmt.b32.{f4e,b4e,rc8,ecl,ecr,rc16}"],
    "W T T": ["mul.wide.{u16,s16,u32,s32}"],
    "W T T W": ["mad.wide.{u16,s16,u32,s32}"],
    "u32 T": ["{popc,clz}.{b32,b64}", f"bfind{{,.shiftamt}}.{WORDS}"],
    "T T u32": [
        f"shl.{BITS}",
        f"shr.{BITS}",
        f"shr.{INTEGERS}",
        "szext.{wrap,clamp}.{u32,s32}",
        "bmsk.{wrap,clamp}.b32",
    ],
    "T T T pred": ["selp.{b16,u32,s64,f32,f64}"],
    "S S S T": ["slct{,.ftz}.{b16,u32,f64}.{s32,f32}"],
    "pred T": ["testp.{finite,infinite,number,notanumber,normal,subnormal}.{f32,f64}"],
    "pred T T": [
        f"setp.{{{ORDERED},lo,ls,hi,hs}}.{INTEGERS}",
        f"setp.{{eq,ne}}.{BITS}",
        f"setp.{{{ANY_ORDER}}}{{,.ftz}}.{{f16,bf16,f32,f64}}",
    ],
    "S T T": [
        "set.{lt,ne}.{u32,s32,f32,f16,bf16}.{s16,u32,s64,f32,f64}",
        "set.{gt,equ}{,.ftz}.{u16,u32,f16,bf16}.{f16,bf16}",
        f"set.{{{ANY_ORDER}}}.{{u32,f16x2,bf16x2}}.{{f16x2,bf16x2}}",
    ],
    "S T T pred": ["set.le.{and,or,xor}.{u32,f32}.{s32,f32}"],
    "S T": [
        f"cvt{{,.sat}}.{SIZES}.{SIZES}",
        f"cvt{{.rni,.rzi,.rmi,.rpi}}.{SIZES}.{{f16,bf16,f32,f64}}",
        "cvt{.rni,.rzi,.rmi,.rpi}{.ftz,.sat}.{s32,u64}.f32",
        f"cvt{ROUNDED}.{{f16,bf16,f32,f64}}.{SIZES}",
        "cvt.rn.sat.f32.s32",
        "cvt{,.rn,.rz,.rm,.rp,.rni,.rzi,.rmi,.rpi}{,.ftz}{,.sat}.{f16,bf16,f32,f64}.{f16,bf16,f32,f64}",
        "cvt{.rn,.rz}{.relu,.satfinite,.relu.satfinite}.{f16,bf16,tf32}.f32",
        "cvt{.rn,.rz,.rna,.rna.satfinite}.tf32.f32",
        "cvt.rn.satfinite{,.relu}.{e4m3x2,e5m2x2}.f16x2",
        "cvt.rn{,.relu}.f16x2.{e4m3x2,e5m2x2}",
    ],
    "S T T ": ["cvt{.rn,.rz}{,.relu}{,.satfinite}.{f16x2,bf16x2,e4m3x2,e5m2x2}.f32"],
}

BYTES = "and.b32 %b32, %b32, 255; and.b32 %c32, %c32, 255; and.b32 %e32, %e32, 255; "
# Each half of a warp meets by itself.
HALF = "setp.lt.u32 %e1, %lane, 16; selp.b32 %e32, 0xffff, 0xffff0000, %e1; "
SCRATCH = "st.shared.v2.b64 [%own], {%a64, %b64}; st.global.v2.b64 [%out+16], {%a64, %b64}; "
NEXT = "xor.b32 %x0, %own, 528; "  # The place of a thread in the other warp.
SHOW = "ld.shared.v2.b64 {%d64, %y0}, [%x0]; st.global.b64 [%out+8], %y0;"
MBARRIER = (
    "setp.eq.u32 %e1, %thread, 0; mov.b32 %x1, signal; "
    "@%e1 mbarrier.init.shared.b64 [%x1], 64; fence.proxy.async; bar.sync 0; "
)
PARITY = "AGAIN: mbarrier.try_wait.parity.shared.b64 %c1, [%x1], 0; @!%c1 bra AGAIN; "

WRITTEN = [
    (f"bfe.{WORDS}", BYTES + "$ %d#, %a#, %b32, %c32;", "T u32 u32"),
    ("bfi.{b32,b64}", "mov.b# %d#, %b#; " + BYTES + "$ %d#, %a#, %d#, %c32, %e32;", "T T u32 u32"),
    ("fns.b32", "and.b32 %b32, %b32, 31; rem.s32 %c32, %c32, 9; $ %d32, %a32, %b32, %c32;", "T u32 s32"),
    ("lop3.b32 {0,26,128,150,202,232,254}", "$ %d32, %a32, %b32, %c32, ?;", "T T T"),
    (
        f"{{add,sub}}.cc.{WORDS} {{addc,subc}}",
        "$ %d#, %a#, %b#; ?.cc.u# %c#, %c#, %e#; ?.u32 %x0, 0, 0; st.global.b# [%out+8], %c#; "
        "st.global.b32 [%out+16], %x0;",
        "T T T T",
    ),
    (
        f"{{mad,madc}}.{{lo,hi}}.cc.{WORDS}",
        "add.cc.u# %e#, %e#, %a#; $ %d#, %a#, %b#, %c#; addc.u32 %x0, 0, 0; st.global.b32 [%out+8], %x0;",
        "T T T T",
    ),
    (
        "setp.lt.{and,or,xor}.{s32,f32,f16x2,bf16x2}",
        "$ %d1|%e1, %a32, %b32, !%c1; selp.b32 %d32, 2, 0, %e1;",
        "T T pred",
    ),
    ("mov.b32 halves", "$ {%d16, %c16}, %a32; $ %d32, {%b16, %c16};", "T T"),
    ("mov.b64 words", "$ {%x0, %x1}, %a64; $ %d64, {%x1, %b32};", "T T"),
    ("mov.b64 quarters", "$ {%a16, %b16, %c16, %e16}, %a64; $ %d64, {%e16, %a16, %c16, %b16};", "T"),
    (
        "mov.u32 %{tid.x,ntid.x,ctaid.x,nctaid.x,tid.y,nctaid.z,laneid,"
        "lanemask_eq,lanemask_lt,lanemask_le,lanemask_gt,lanemask_ge,dynamic_smem_size}",
        "$ %d32, ?;",
        "",
    ),
    (
        "mov.u32 %{clusterid.x,nclusterid.x,cluster_ctaid.x,cluster_nctaid.x,cluster_ctarank,cluster_nctarank}",
        "$ %d32, ?;",
        "",
    ),
    (
        "shfl.sync.{up,down,bfly,idx}.b32",
        "$ %d32|%e1, %a32, %b32, %c32, -1; selp.b32 %x0, 1, 0, %e1; st.global.b32 [%out+8], %x0;",
        "T u32 u32",
    ),
    (
        "shfl.sync.{down,bfly,idx}.b32 halves",
        HALF + "and.b32 %b32, %b32, 15; $ %d32, %a32, %b32, 0x101f, %e32;",
        "T u32",
    ),
    ("vote.sync.{all,any,uni}.pred", HALF + "setp.ne.u32 %a1, %a32, 0; $ %d1, %a1, %e32;", "u32"),
    ("vote.sync.ballot.b32", HALF + "$ %d32, !%a1, %e32;", "pred"),
    ("match.any.sync.{b32,b64}", "$ %d32, %a#, -1;", "T"),
    ("match.all.sync.{b32,b64}", HALF + "$ %d32|%d1, %a#, %e32;", "T"),
    ("redux.sync.{add,min,max}.{u32,s32}", HALF + "$ %d32, %a32, %e32;", "T"),
    ("redux.sync.{and,or,xor}.b32", HALF + "$ %d32, %a32, %e32;", "T"),
    ("elect.sync", HALF + "$ %x0|%d1, %e32; st.global.b32 [%out+8], %x0;", ""),
    ("activemask.b32", "$ %d32;", ""),
    ("{bar,barrier}.red.popc.u32", "$ %d32, 0, %a1;", "pred"),
    ("{bar,barrier}.red.{and,or}.pred", "setp.eq.u32 %a1, %a32, 0; $ %d1, 1, 64, !%a1;", "u32"),
    (
        "bar.arrive",
        SCRATCH
        + NEXT
        + "setp.lt.u32 %a1, %thread, 32; @%a1 bar.arrive 1, 64; @%a1 bra END; bar.sync 1, 64;"
        + SHOW
        + " END:",
        "b64 b64",
    ),
    ("bar.warp.sync", SCRATCH + "$ -1; xor.b32 %x0, %own, 16; " + SHOW, "b64 b64"),
    (
        "brx.idx",
        "rem.u32 %x0, %a32, 3; TABLE: .branchtargets A, B, C; $ %x0, TABLE; A: add.u32 %d32, %d32, 1; "
        "B: add.u32 %d32, %d32, 2; C:",
        "u32",
    ),
    (f"ld{{.global,.global.nc,.volatile.global,.acquire.gpu.global,}}.{SIZES}", "$ %d64, [%in0];", "b64"),
    (f"ld.shared.{SIZES}", SCRATCH + "$ %d64, [%own+8];", "b64 b64"),
    (
        "ld.shared.v4.{u8,s16,b32}",
        SCRATCH + "$ {%x0, %x1, %x2, %x3}, [%own]; st.global.v4.b32 [%out+16], {%x3, %x2, %x1, %x0};",
        "b64 b64",
    ),
    ("st{.global,.volatile.global,.release.gpu.global,}.{u8,u16,u32,u64}", "$ [%out+8], %a64;", "b64"),
    ("st.global.v2.{u8,u16,u32,u64}", "$ [%out+16], {%a64, %b64};", "b64 b64"),
    (
        "ld.relaxed.gpu.b128",
        SCRATCH + "{ .reg .b128 %q; $ %q, [%out+16]; mov.b128 {%y0, %d64}, %q; mov.b128 %q, {%d64, %y0}; "
        "st.relaxed.gpu.b128 [%out+16], %q; }",
        "b64 b64",
    ),
    (
        "isspacep.{global,shared,local}",
        "cvt.u64.u32 %y0, %own; cvta.shared.u64 %y0, %y0; selp.b64 %y0, %y0, %out, %a1; $ %d1, %y0;",
        "pred",
    ),
    (
        "cp.async.ca.shared.global {4,8}",
        SCRATCH + NEXT + "$ [%own], [%in2], ?; cp.async.commit_group; cp.async.wait_group 0; bar.sync 0;" + SHOW,
        "b64 b64 b64",
    ),
    (
        "cp.async.{ca,cg}.shared.global {16,5,0,%a1}",
        NEXT + "and.b64 %y0, %in1, -16; $ [%own], [%y0], 16, ?; cp.async.wait_all; bar.sync 0;" + SHOW,
        "pred b64",
    ),
    (
        "mbarrier.{arrive,arrive_drop}.shared.b64 {test,try}",
        MBARRIER
        + SCRATCH
        + NEXT
        + "$ %y0, [%x1]; AGAIN: mbarrier.?_wait.shared.b64 %c1, [%x1], %y0; @!%c1 bra AGAIN;"
        + SHOW,
        "b64 b64",
    ),
    (
        "cp.async.mbarrier.arrive.noinc.shared.b64",
        MBARRIER
        + NEXT
        + "and.b64 %y0, %in0, -16; cp.async.ca.shared.global [%own], [%y0], 16; $ [%x1];"
        + PARITY
        + SHOW,
        "b64",
    ),
    (
        "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes",
        MBARRIER
        + NEXT
        + "and.b64 %y0, %in0, -16; mbarrier.arrive.expect_tx.shared.b64 _, [%x1], 16; $ [%own], [%y0], 16, [%x1];"
        + PARITY
        + SHOW,
        "b64",
    ),
    (
        "cp.async.bulk.global.shared::cta.bulk_group",
        "st.shared.v2.b64 [%own], {%a64, %b64}; fence.proxy.async; $ [%out+16], [%own], 16; "
        "cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;",
        "b64 b64",
    ),
    (
        "mapa.shared::cluster.u32",
        SCRATCH + "barrier.cluster.arrive; barrier.cluster.wait; and.b32 %x1, %c32, 1; $ %x0, %own, %x1; "
        "getctarank.shared::cluster.u32 %d32, %x0; ld.shared::cluster.b64 %y0, [%x0]; st.global.b64 [%out+8], %y0; "
        "barrier.cluster.arrive; barrier.cluster.wait;",
        "b64 b64 u32",
    ),
    ("movmatrix.sync.aligned.m8n8.trans.b16", "$ %d32, %a32;", "b32"),
]


def atomics():
    names = [*expand("add.{u32,s32,u64,f32,f64}"), *expand(f"{{min,max}}.{WORDS}"), *expand(f"add.noftz.{HALVES}")]
    names += [*expand("{and,or,xor,exch,cas}.{b32,b64}"), "cas.b16", "inc.u32", "dec.u32"]
    for (space, place), name in itertools.product([("global", "%out+16"), ("shared", "%own")], names):
        if space == "shared" and name.endswith("x2"):
            continue  # ptxas 13.0 takes half of the operand from the register beside it, if that was cut from 64 bits.
        rest = f"[{place}], %b#{', %c#' if 'cas' in name else ''}; "
        rest += f"ld.{space}.b# %e#, [{place}]; st.global.b# [%out+8], %e#;"
        yield from written(f"atom.{space}.{name}", f"st.{space}.b# [{place}], %a#; $ %d#, {rest}", "T T T")
        yield from written(f"red.{space}.{name}", f"st.{space}.b# [{place}], %a#; $ {rest}", "T T T")
    body = "st.global.v2.b32 [%out+16], {%a32, %b32}; $ {%x0, %x1}, [%out+16], {%b32, %c32}; mov.b64 %d64, {%x0, %x1};"
    yield from written("atom.global.add.v2.f32", body, "T T T")


def matrices():
    numbers = itertools.count()

    def fragment(kind, count):
        return [f"%{'y' if kind == 'f64' else 'x'}{next(numbers) % 32}" for _ in range(count)]

    def braces(registers):
        return "{" + ", ".join(registers) + "}"

    def size(kind, elements):
        return elements // 32 // max(32 // bits_of(kind), 1)

    for count, kind in itertools.product([1, 2, 4], ["", ".trans"]):
        rows = braces(["%x0", "%x1", "%x2", "%x3"][:count])
        form = f"matrix.sync.aligned.m8n8.x{count}{kind}.shared.b16"
        split = SCRATCH + "mov.b64 {%x0, %x1}, %b64; mov.b64 {%x2, %x3}, %a64; bar.warp.sync -1;"
        yield Form(
            "ld" + form,
            f"{split} ld{form} {rows}, [%own]; st.global.v4.b32 [%out+16], {{%x0, %x1, %x2, %x3}};",
            ("b64", "b64"),
        )
        yield Form(
            "st" + form, f"{split} st{form} [%own], {rows}; bar.warp.sync -1; mov.b32 %x0, %own; {SHOW}", ("b64", "b64")
        )

    products = "{f16.f16.f16.f16,f32.f16.f16.f32,f32.bf16.bf16.f32,f32.tf32.tf32.f32,f64.f64.f64.f64}"
    for types in (
        expand(products) + expand("{,satfinite.}s32.{s8,u8}.{s8,u8}.s32") + expand("f32.{e4m3,e5m2}.{e4m3,e5m2}.f32")
    ):
        d, *given = types.split(".")[-4:]
        kinds = tuple("~" + kind for kind in given)
        for m, n, k in [(8, 8, 4), (8, 8, 16), (16, 8, 4), (16, 8, 8), (16, 8, 16), (16, 8, 32)]:
            parts = [
                fragment(kind, size(kind, elements))
                for kind, elements in zip(given, [m * k, n * k, m * n], strict=True)
            ]
            if not all(parts):
                continue
            name, width = f"mma.sync.aligned.m{m}n{n}k{k}.row.col.{types}", max(bits_of(d), 32)
            loads = [
                f"ld.global.b{width} {each}, [%in{i}+{8 * j}];"
                for i, part in enumerate(parts)
                for j, each in enumerate(part)
            ]
            stores = [f"st.global.b{width} [%out+{j * width // 8}], {each};" for j, each in enumerate(parts[2])]
            yield Form(
                name,
                f"{' '.join(loads)} {name} {', '.join(map(braces, [parts[2], *parts]))}; {' '.join(stores)} ret;",
                kinds,
            )
        if "sat" in types or given[0] != given[1] or given[0][0] == "e":
            continue
        for (m, n, k), (first, second) in itertools.product(
            [(16, 16, 16), (8, 32, 16), (32, 8, 16), (16, 16, 8), (8, 8, 4)], [("row", "col"), ("col", "row")]
        ):
            counts = [8 if given[0] == "f16" else size(given[0], rows * k) for rows in (m, n)] + [size(d, m * n)]
            a, b, c = (braces(fragment(kind, count)) for kind, count in zip(given, counts, strict=True))
            shape = f"m{m}n{n}k{k}"
            name = f"wmma.mma.sync.aligned.{first}.{second}.{shape}.{f'{d}.{d}' if given[0] == 'f16' else types}"
            body = "".join(f"and.b64 %in{i}, %in{i}, -256; " for i in range(3)) + "and.b64 %out, %out, -1024; "
            for i, (role, layout, registers) in enumerate(zip("abc", [first, second, first], [a, b, c], strict=True)):
                body += f"wmma.load.{role}.sync.aligned.{layout}.{shape}.global.{given[i]} {registers}, [%in{i}], 32; "
            body += (
                f"{name} {c}, {a}, {b}, {c}; wmma.store.d.sync.aligned.{second}.{shape}.global.{d} [%out], {c}; ret;"
            )
            if all(counts) and (d == "f64") == (k == 4):
                yield Form(name, body, kinds)


@cache
def all_forms():
    forms = [
        form for signature, patterns in PLAIN.items() for pattern in patterns for form in plain(pattern, signature)
    ]
    forms += [*atomics(), *matrices(), *(form for entry in WRITTEN for form in written(*entry))]
    return {form.name: form for form in forms}


def noise(seed, count):
    return np.frombuffer(hashlib.shake_128(repr(seed).encode()).digest(8 * count), np.uint64).tolist()


def special_values(kind):
    if kind not in FLOATS:
        top = 1 << bits_of(kind)
        return [
            0,
            1,
            2,
            3,
            7,
            8,
            15,
            16,
            31,
            32,
            33,
            63,
            64,
            127,
            128,
            255,
            256,
            top // 2 - 1,
            top // 2,
            top // 2 + 1,
            top - 2,
            top - 1,
        ]
    exponent, fraction = FLOATS[kind]
    unit, one, infinity = 1 << fraction, (2 ** (exponent - 1) - 1) << fraction, (2**exponent - 1) << fraction
    sizes = [
        0,
        1,
        unit - 1,
        unit,
        one - unit,
        one,
        one + unit // 2,
        infinity - 1,
        infinity,
        infinity + 1,
        infinity + unit // 2 + 1,
    ]
    return sizes + [size + infinity + unit for size in sizes]


def element(kind, place, position, draw):
    """The first two operands go through every pair of special values. Others are near 1, short, or any bits."""
    is_tame, kind = kind.startswith("~"), kind.lstrip("~")
    specials, choice, bits = special_values(kind), draw % 251, draw * 0x9E3779B97F4A7C15 >> 32
    if kind in FLOATS:
        exponent, fraction = FLOATS[kind]
        bias, sign = 2 ** (exponent - 1) - 1, (draw >> 9 & 1) << (exponent + fraction)
        if is_tame:
            is_odd_one = draw % 701 == 0 and kind != "f64"
            return (
                specials[8] + (draw >> 20) % 2 * (specials[3] - 1)
                if is_odd_one
                else sign | (2 * bias - 2 + choice % 4) << (fraction - 1)
            )
    if position < len(specials) ** 2 and not is_tame:
        return specials[[position // len(specials), position, choice, choice][place] % len(specials)]
    if kind in FLOATS and choice % 4:
        power = min(max(bias + (draw >> 10) % [1, 6, 24, 90][choice % 4] - [0, 3, 12, 26][choice % 4], 0), 2 * bias)
        short = (draw >> 20) % fraction if choice % 3 == 0 else 0
        return sign | power << fraction | bits % (1 << fraction) >> short << short
    return bits >> (draw >> 10) % 64 + 32 if choice % 4 == 1 else bits


@cache
def column(kind, place):
    single = kind.partition("x")[0]
    width = 64 if kind == "pred" else bits_of(single)
    values = [0] * PITCH
    for part in range(64 // width):
        for i, draw in enumerate(noise((kind, place, part), PITCH)):
            value = draw >> 8 if kind == "pred" else element(single, place, (i + 101 * part) % PITCH, draw)
            values[i] |= value % (1 << width) << (part * width)
    return np.array(values, np.uint64)


def operands(form):
    return np.stack([column(kind, place) for place, kind in enumerate([*form.types, "b64", "b64", "b64", "b64"][:4])])


def kernel(form, name):
    loads = "".join(
        f"add.u64 %in{k}, %y0, {8 * PITCH * k}; ld.global.b64 %{x}64, [%in{k}]; cvt.u32.u64 %{x}32, %{x}64; "
        f"cvt.u16.u64 %{x}16, %{x}64; and.b32 %x0, %{x}32, 1; setp.ne.u32 %{x}1, %x0, 0; "
        for k, x in enumerate("abce")
    )
    registers = " ".join(
        f".reg .{kind} {', '.join(f'%{x}{bits}' for x in 'abcde')};"
        for kind, bits in [("pred", 1), ("b16", 16), ("b32", 32), ("b64", 64)]
    )
    clusters = ".reqnctapercluster 2" if re.search(r"mapa|%n?cluster", form.name) else ""
    return (
        f".visible .entry {name}(.param .u64 given, .param .u64 answers) {clusters} {{ {registers} "
        ".reg .b32 %x<32>, %thread, %lane, %own; .reg .b64 %y<32>, %in<4>, %out; "
        ".shared .align 1024 .b8 scratch[1024]; .shared .align 8 .b64 signal; "
        "mov.u32 %thread, %tid.x; mov.u32 %lane, %laneid; mov.u32 %x0, scratch; mad.lo.u32 %own, %thread, 16, %x0; "
        f"mov.u32 %x0, %ctaid.x; mad.lo.u32 %x0, %x0, {THREADS}, %thread; ld.param.u64 %y0, [given]; "
        f"ld.param.u64 %out, [answers]; mad.wide.u32 %y0, %x0, 8, %y0; mad.wide.u32 %out, %x0, 32, %out; {loads}"
        f"mov.b16 %d16, 0; mov.b32 %d32, 0; mov.b64 %d64, 0; setp.ne.u32 %d1, %d32, 0; {form.body} "
        "cvt.u64.u16 %y0, %d16; xor.b64 %d64, %d64, %y0; cvt.u64.u32 %y0, %d32; xor.b64 %d64, %d64, %y0; "
        "selp.b64 %y0, 1, 0, %d1; xor.b64 %d64, %d64, %y0; st.global.b64 [%out], %d64; ret; }"
    )


def module(forms):
    """The kernel k<i> is on line i + 2."""
    return (
        "\n".join(
            [".version 8.8 .target sm_90 .address_size 64", *(kernel(form, f"k{i}") for i, form in enumerate(forms))]
        )
        + "\n"
    )


def is_approximate(name):
    return ".approx" in name or ".full" in name


def digest(answers):
    return hashlib.blake2b(answers.tobytes(), digest_size=6).hexdigest()


def assemble(forms):
    """Returns those that ptxas takes, and their binary."""
    with tempfile.TemporaryDirectory() as folder:
        while True:
            Path(folder, "forms.ptx").write_text(module(forms))
            done = subprocess.run(
                ["ptxas", "-arch=sm_90", "forms.ptx", "-o", "forms.cubin"],
                cwd=folder,
                capture_output=True,
                text=True,
                check=False,
            )
            refused = {int(line) - 2 for line in re.findall(r"line (\d+); (?:error|fatal)", done.stderr)}
            if not refused:
                done.check_returncode()
                return forms, Path(folder, "forms.cubin").read_bytes()
            forms = [form for i, form in enumerate(forms) if i not in refused]


def run_on_gpu():
    import cupy

    forms = list(all_forms().values())
    with ThreadPoolExecutor() as pool:
        for taken, binary in pool.map(assemble, [forms[i : i + 64] for i in range(0, len(forms), 64)]):
            loaded = cupy.cuda.Module()
            loaded.load(binary)
            for i, form in enumerate(taken):
                answers = cupy.asarray(np.zeros((COUNT + 32, 4), np.uint64))
                start = answers[-answers.data.ptr % 1024 // 32 :][:COUNT]
                loaded.get_function(f"k{i}")((BLOCKS,), (THREADS,), (cupy.asarray(operands(form)), start))
                yield form.name, start.get()


def record(answers, card):
    digests = "\n".join(f"{digest(values)} {name}" for name, values in answers.items() if not is_approximate(name))
    whole = {name: values[:, 0] for name, values in answers.items() if is_approximate(name)}
    np.savez_compressed(ANSWERS, card=card, digests=np.frombuffer(digests.encode(), np.uint8), **whole)


if __name__ == "__main__":
    record(dict(run_on_gpu()), sys.modules["cupy"].cuda.runtime.getDeviceProperties(0)["name"].decode())
