"""Text files: their encoding, dialect, header and cells."""
