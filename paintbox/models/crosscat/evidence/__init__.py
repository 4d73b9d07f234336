"""The marginal likelihood of CrossCat and Multiview, by sequential importance sampling over the rows."""
