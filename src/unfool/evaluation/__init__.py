"""The engine: the only code that splits, scores and selects."""
