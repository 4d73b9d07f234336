"""The file format of saved fits, which docs/format.md describes. Nothing here knows any one model."""
