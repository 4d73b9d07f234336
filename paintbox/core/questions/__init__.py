"""How the fit of any model of a table answers questions about values."""
