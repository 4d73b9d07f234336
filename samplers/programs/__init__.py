"""Kernels for programs, whose likelihoods stay in Python."""
