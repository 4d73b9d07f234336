"""CrossCat by truncated stick-breaking mean field. docs/variational.md gives the bound."""
