"""Trees, networks, mixtures, neighbours and subset searches."""
