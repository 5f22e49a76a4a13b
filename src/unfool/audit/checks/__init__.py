"""Checks on the data and the design. Each gives findings."""
