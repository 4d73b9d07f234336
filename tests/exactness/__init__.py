"""Proofs that the samplers draw from the posterior they claim. docs/samplers.md describes the method."""
