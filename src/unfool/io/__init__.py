"""Users' files, as a `Dataset`.

`text` and `formats` turn a file into a table or a recording, `roles` finds a table's label and subject, `layouts`
makes rows of it, and `reading` runs the three in turn.
"""

import lazy_loader as _lazy

__getattr__, __dir__, __all__ = _lazy.attach_stub(__name__, __file__)
