"""One class's subspace, and the limits of membership."""
