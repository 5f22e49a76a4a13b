"""What a row can be."""

from unfool.signal.settings import PREPARED_KINDS

VECTOR_KINDS = ("table", "spectra")
SIGNAL_KINDS = ("signal", *PREPARED_KINDS)
SERIES_KINDS = (*SIGNAL_KINDS, "rr")
