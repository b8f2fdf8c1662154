"""The LLVM dialect as machine code: programs, the runtime's own routines, libraries and headers."""
