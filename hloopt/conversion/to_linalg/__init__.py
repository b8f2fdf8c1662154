"""StableHLO to linalg, with few tensors in between.

An op that can compute any one of its elements (`elements`) makes no tensor: the loop nest
(`nest_builder`) that needs an element asks for it, and layout ops become index arithmetic. Only the
values that `nest_grouping` names, and those that something needs whole, are stored.
"""
