"""Tiling: which ops share a tile loop (`groups`), how large the tiles are (`sizes`), an op on
one tile (`tiles`), and the loops over them all (`loops`)."""
