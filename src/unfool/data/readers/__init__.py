"""Users' files, as a `Dataset`.

`formats` turns a file into a table or a recording, `roles` finds a table's label and subject, `layouts` makes rows
of it, and `study` runs the three in turn.
"""

from unfool.lazy import exports

_HOMES = dict.fromkeys(("input_files", "read", "read_measurements", "survey"), "study")
__all__ = list(_HOMES)
__getattr__ = exports(__name__, _HOMES)
