"""Which StableHLO ops share a function or a loop nest, and how such a group is outlined."""
