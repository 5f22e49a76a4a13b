"""Measures and transforms along a series or a spectrum."""
