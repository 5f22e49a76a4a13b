"""What an estimator from outside unfool asks for, read from its parts and their tags."""
