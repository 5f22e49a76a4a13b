from .inputs import input_files as input_files
from .reading import read as read
from .reading import read_measurements as read_measurements
from .reading import read_readable as read_readable
from .reading import survey as survey
