"""Segments: the groups that a person would see, made of a view's clusters. Reached through `fit.segments()`."""
