"""Excel's limits, and those that keep a small workbook from filling the memory."""

from cbr.errors import InputError

_MB = 1024**2

# What Excel allows.
MOST_ROWS = 1_048_576
MOST_COLUMNS = 16_384
LONGEST_CELL = 32_767

# Other programs write longer cells than Excel does.
_LONGEST_CELL_READ = 2_000_000
_MOST_TABLE_CELLS = 50_000_000
_MOST_REPEATED_BYTES = 256 * _MB
_LONGEST_TAG_BYTES = 16 * _MB
_MOST_TREE_ELEMENTS = 2_000_000


class TextBudget:
    """Bounds the text of a workbook's cells, since a shared string or a merged cell is stored once and read often."""

    def __init__(self, unpacked_bytes: int) -> None:
        self._bytes_left = unpacked_bytes + _MOST_REPEATED_BYTES

    def spend(self, byte_count: int) -> None:
        """Count text that is about to be copied, and refuse the workbook if it is too much."""
        self._bytes_left -= byte_count
        if self._bytes_left < 0:
            raise InputError(f"its cells repeat more text than the limit of {_MOST_REPEATED_BYTES // _MB} MB")


def require_short_cell(length: int) -> None:
    """Refuse a cell with too many characters."""
    if length > _LONGEST_CELL_READ:
        raise InputError(f"a cell is longer than the limit of {_LONGEST_CELL_READ:,} characters")


def require_few_cells(count: int) -> None:
    """Refuse a table with too many cells. Blank ones take memory too."""
    if count > _MOST_TABLE_CELLS:
        raise InputError(f"its rows times its columns are more than the limit of {_MOST_TABLE_CELLS:,} cells")


def require_short_tag(byte_count: int) -> None:
    """Refuse a long XML tag or comment, which the parser would read again with each block."""
    if byte_count > _LONGEST_TAG_BYTES:
        raise InputError(f"an XML tag in it is longer than the limit of {_LONGEST_TAG_BYTES // _MB} MB")


def require_small_tree(element_count: int) -> None:
    """Refuse a part with too many elements to hold in memory."""
    if element_count > _MOST_TREE_ELEMENTS:
        raise InputError(f"a part of it has more than the limit of {_MOST_TREE_ELEMENTS:,} XML elements beside cells")
