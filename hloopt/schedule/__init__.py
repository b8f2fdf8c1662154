"""Which ops share a loop, and how loops are cut into tiles and vectors."""
