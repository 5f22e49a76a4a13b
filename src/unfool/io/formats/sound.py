"""WAV and FLAC files."""

from pathlib import Path

from unfool.io import size_limits
from unfool.io.channels import pick_channels
from unfool.io.files import extra, parsing
from unfool.io.options import Options
from unfool.io.recording import Recording, unread


def read(path: Path, options: Options) -> Recording:
    """Full scale is 1, whatever the number of bits."""
    soundfile = extra("soundfile", path)
    notes: list[str] = []
    with parsing(path, "a sound file", "uncompressed WAV"), soundfile.SoundFile(path) as file:
        if not file.frames:
            raise ValueError("it has no samples")
        labels = tuple(f"channel{j + 1}" for j in range(file.channels))
        channels = pick_channels(path, labels, options, notes)
        size_limits.require_room(path, 8 * file.channels * file.frames * options.samples, copies=2)
        chosen = [labels.index(name) for name in channels]
        values = (
            file.read(file.frames, always_2d=True).T[chosen] if options.samples else unread(len(chosen), file.frames)
        )
        return Recording(path, "signal", values, channels, float(file.samplerate), notes=notes)
