"""Our dialects and passes in `xdsl-opt`, through xDSL's `xdsl.universe` entry point.

xDSL's own ops and ours are different classes, so `xdsl_bridge` copies IR both ways.
Nothing else in hloopt imports this package.
"""
