"""The moves of the linear-Gaussian feature model."""
