"""The likelihoods of single columns, which every model of a table may use."""
