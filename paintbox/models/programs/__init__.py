"""Models that users write as Python functions."""
