"""A fit as one self-contained HTML page. Reached through `fit.report(path)`."""
