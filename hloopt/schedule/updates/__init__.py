"""Rewriting StableHLO so that an update of a large array costs only what it changes."""
