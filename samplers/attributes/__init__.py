"""Kernels of the latent attribute model of networks."""
