"""Shrinking a program and its steps, for as long as they still show a failure."""

from hloopt.driver.reduce.search import Case, Reducer, op_count

__all__ = ["Case", "Reducer", "op_count"]
