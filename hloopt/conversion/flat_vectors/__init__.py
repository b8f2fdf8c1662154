"""Vectors of any rank, as one-dimensional vectors that hold the same lanes in row-major order."""
