"""Algorithms, written on the builders: math, factorisations, FFT and random bits."""
