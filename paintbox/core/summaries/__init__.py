"""A fit's findings in words, for any model."""
