"""Kernels for overlapping views: a normalised product of experts, with its parameters kept."""
