"""Modules in and out: text, bytecode, `jax.export` and Mosaic."""
