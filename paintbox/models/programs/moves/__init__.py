"""The exact moves of a program's chain."""
