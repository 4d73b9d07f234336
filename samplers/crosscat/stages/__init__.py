"""The stages of CrossCat's sweep, each compiled and cached on its own."""
