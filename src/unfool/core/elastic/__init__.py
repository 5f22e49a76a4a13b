"""Kernels of the elastic and threshold distances."""
