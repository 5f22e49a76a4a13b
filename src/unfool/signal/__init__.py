"""What is done to a raw recording before it is cut into rows: filters, artefacts and beat detection."""

import lazy_loader as _lazy

__getattr__, __dir__, __all__ = _lazy.attach_stub(__name__, __file__)
