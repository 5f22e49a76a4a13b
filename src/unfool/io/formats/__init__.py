"""One module per file format. Each gives a `Table`, a `Recording` or a `Source`, and knows nothing of roles."""
