"""Seeded simulated studies and processes."""
