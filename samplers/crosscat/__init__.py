"""CrossCat's moves and its sweep. Multiview adds those in factors/."""
