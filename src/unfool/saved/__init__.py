"""Opening an output folder again."""
