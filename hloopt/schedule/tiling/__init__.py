"""Tiling: which ops share a tile loop (`groups`), how large the tiles are (`sizes`), an op on
one tile (`tiles`), the loops over them all (`loops`), and long sums in blocks (`sums`)."""
