"""The one reader of CSV and spreadsheet tables, as people really save them."""

from coolward.plugins.tables.cells import name_key, safe_text
from coolward.plugins.tables.layout import read_table
from coolward.plugins.tables.table import Table
from coolward.plugins.tables.times import DateOrder

__all__ = ["DateOrder", "Table", "name_key", "read_table", "safe_text"]
