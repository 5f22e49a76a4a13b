"""Subjects set aside for one final test."""
