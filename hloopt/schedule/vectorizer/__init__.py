"""A linalg op as vector loops: what its body means (`body`), which loop goes in the lanes
(`plan`), the code for one step (`lanes`), and the loops around it (`loops`)."""
