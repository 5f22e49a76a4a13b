"""Tables and manifests of recordings, as a `Dataset`."""

from unfool.data.readers.study import read, read_measurements

__all__ = ["read", "read_measurements"]
