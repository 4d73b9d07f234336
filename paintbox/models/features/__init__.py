"""The linear-Gaussian feature model: each row is a sum of the features that it holds."""
