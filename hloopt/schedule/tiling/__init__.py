"""Tiling: which ops share a tile loop (`groups`), how large the tiles are (`sizes`), and the
loop itself (`tiles`)."""
