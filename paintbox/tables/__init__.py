"""From a user's table to the cells that kernels take."""

from paintbox.tables.encoded import EncodedTable, encode_table
from paintbox.tables.reading import read_table

__all__ = ["EncodedTable", "encode_table", "read_table"]
