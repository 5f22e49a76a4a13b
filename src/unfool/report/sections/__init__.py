"""The report's sections. Each module has an `ORDER`, and `sections(result)`, which may give none."""
