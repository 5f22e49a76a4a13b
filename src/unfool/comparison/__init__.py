"""Methods compared across data sets. It shares nothing with the engine."""
