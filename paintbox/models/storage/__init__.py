"""Saving, loading and checkpoints, for any model. The file format is in `paintbox.inference.saving`."""
