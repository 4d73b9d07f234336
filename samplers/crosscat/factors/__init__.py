"""The moves that Multiview adds to CrossCat's, for its factors and its rows' weights."""
