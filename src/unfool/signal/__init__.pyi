from .detection import beat_intervals as beat_intervals
from .detection import detect_beats as detect_beats
