"""Rows, their subjects and labels, and the ways to read, cut or simulate them."""

import lazy_loader as _lazy

__getattr__, __dir__, __all__ = _lazy.attach_stub(__name__, __file__)
