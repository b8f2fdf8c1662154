"""Sizes, casts, views and lifetimes of buffers."""
