"""Reading and writing users' tables. One reader and one writer serve every command."""

from cbr.files.reading import read_chunks, read_table
from cbr.files.writing import table_writer, write_table
from cbr.source import Source

__all__ = ["Source", "read_chunks", "read_table", "table_writer", "write_table"]
