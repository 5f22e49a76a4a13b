"""Rows, their subjects and labels, and the ways to read, cut or simulate them."""
