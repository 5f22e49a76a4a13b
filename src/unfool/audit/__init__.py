"""How the result could have lied: the same engine under leaky protocols, and checks on the data."""
