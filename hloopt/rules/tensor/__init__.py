"""Sizes, casts, slices, reshapes, pads and elements of tensors."""
