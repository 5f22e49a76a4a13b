"""The contract between the engine and a model, and what models share within a fold."""
