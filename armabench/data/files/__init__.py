"""Reading users' files: bytes to a grid of text, the grid to columns, columns to series."""
