"""Scalar and vector arithmetic."""

THOROUGH = ("casts", "comparisons", "identities")
