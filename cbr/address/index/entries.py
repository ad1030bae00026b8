"""The keys under which the index keeps its texts.

| key | holds | written by |
|---|---|---|
| `vocabulary` | the list's towns, ZIPs and own words | `list_vocabulary` |
| `street STREET` | its segments | `streets` |
| `block STREET 12` | its doors from 1200 to 1299, each with its whole cases | `buildings` |
| `points STREET` | its coordinates, for a map | `street_entries` |
| `name MAI` | the streets that can be read as having a name that begins so | `street_entries` |
| `door 12` | the streets that have this house number | `street_entries` |
| `id HASH` | the streets of some cases, to find one that has changed | `street_entries` |
| `spelling`, `slip` and others | the names, by spelling, by sound and by word | `names` |

`STREET` is a street's `Parts.identity`.
"""

import zlib

# The number changes with the layout of any entry, or the way in which it is made, so that an older index is rebuilt.
INDEX_NAME = "addresses 2"
VOCABULARY = "vocabulary"
STREET = "street "
BLOCK = "block "
POINTS = "points "
NAME = "name "
DOOR = "door "
_ID = "id "


def id_entry(case_id: str) -> tuple[str, str]:
    """Return the key under which a case's street is noted, and how its line begins. Two ids may share both."""
    checksum = f"{zlib.crc32(case_id.encode()):08x}"
    return _ID + checksum[:4], checksum[4:]
