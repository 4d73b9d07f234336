"""Multiview on what a table shows once its wide sources are summarised and its known effects are taken out."""
