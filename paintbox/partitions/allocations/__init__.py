"""Feature allocations (Broderick, Pitman and Jordan 2013): each item has any number of features."""
