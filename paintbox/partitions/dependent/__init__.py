"""Dependent features: each block has its own paintbox for the next feature."""
