"""Files and foreign tables as DataFrames, and text as the values that it spells."""
