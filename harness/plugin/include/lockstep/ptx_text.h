// Opens each CUDA file that is built for the PTX interpreter; lockstep puts it there.
//
// `nvcc --keep` writes the file's PTX to LOCKSTEP_PTX_FILE before it compiles the host's side, which takes
// that text in and registers it in place of the binary.
#pragma once

// The directive is in two parts since ccache refuses any file that has it. The text follows from the source.
asm(".pushsection .rodata\n"
    "lockstep_ptx_text:\n"
    ".inc"
    "bin \"" LOCKSTEP_PTX_FILE
    "\"\n"
    ".byte 0\n"
    ".popsection\n");

extern "C" {
extern const char lockstep_ptx_text[] __attribute__((visibility("hidden")));
void** lockstep_ptx_register(const char* text);

__attribute__((used)) static void** __cudaRegisterFatBinary(void* /*binary*/) {
  return lockstep_ptx_register(lockstep_ptx_text);
}
}
