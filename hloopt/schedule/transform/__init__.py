"""The interpreter of MLIR's transform dialect. A script changes its payload: the rest of the IR."""
