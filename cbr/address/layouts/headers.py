"""What a header suggests: which part its column holds, and whose address that is."""

import re

from cbr.address.fields import plain_header
from cbr.address.parse.columns import part_named

SITE = "site"

_NO = "(?:no|nbr|num|numb|number)"
_STREET = "(?:street|str|st|road|rd)"
_ADDRESS = "(?:address|addr|adds|add|adr)"
_TOWN = "(?:city|town|township|twp|municipality|munic|muni|village|borough|community|locality|postoffice)"
# Beyond the names in config/layouts.toml. The first that fits counts.
_PATTERNS = {
    "unit": rf"{_ADDRESS}?(?:(?:apt|apartment|suite|ste|unit|room|rm|flat|condo|trailer|secondary|subaddress)(?:or)?)+"
    rf"(?:{_NO}|id|value)?",
    "city": rf"(?:postal|post|usps|msag|{_ADDRESS})?(?:{_TOWN}(?:or)?)+(?:name|nm)?"
    r"|csz|lastline|city(?:and)?st(?:ate)?(?:zip(?:code)?)?",
    "state": r"st|prov|stat|state(?:or)?(?:province|prov|abbr|abbrev|abbreviation|cd|code|name)?",
    "zip4": r".*zip(?:code)?(?:plus)?4",
    "zip": rf".*zip.*|{_ADDRESS}?post(?:al)?(?:cd|code)?",
    "number": rf"(?:house|hse|hs|bldg|building|civic|{_STREET}|{_ADDRESS})?{_NO}|{_ADDRESS}?house|hn",
    "number_suffix": rf"(?:house|hse|{_STREET}|{_ADDRESS})?(?:{_NO}(?:sfx|suf|suff|suffix)|frac|fraction|half)",
    "floor": rf"(?:floor|flr|fl){_NO}?",
    "address": rf"(?:full|complete|whole|{_STREET})?{_ADDRESS}(?:line|label|full)?",
    "street": rf"(?:full)?{_STREET}(?:name|nam|nm|full)|full{_STREET}",
    "street_type": rf"{_STREET}(?:type|typ|suffix|sufx|suf|sfx)",
}
_SITE_WORD = re.compile(r"site|situs|property|prop|location|loc|physical|residential|residence|res|home|service")
# A word that begins so says that this is someone's other address.
_OTHER_WORD = re.compile(r"(mail|own|taxpayer|bill|ship|employer|birth|agent|contact|prev|former)(?:er|ing|ping|ious)?")
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_REPEATED_HEADER = re.compile(r"(?:2nd|3rd)$")
_OTHER_NUMBER = re.compile(
    r"block|blk|mile|marker|^m[mp]$|^lot|from|^[lr]?to|^(?:low|high|left|right)|year|parcel|permit|licen[cs]e|^case"
)


def role_of(header: str) -> str:
    """Return `SITE` for `Situs City`, a word such as `mail` for another address than the site's, or a blank."""
    plain = plain_header(header)
    for word in (plain, *map(str.lower, _WORD.findall(header))):
        other = _OTHER_WORD.match(word)
        if other:
            return other[1]
    repeated = _REPEATED_HEADER.search(plain)
    if repeated:
        return repeated[0]
    return SITE if _SITE_WORD.match(plain) else ""


def hinted_part(header: str) -> str:
    """Return the part that a header suggests, if any: `city` for `Mailing Town`, and `street` for `STREET1`."""
    plain = plain_header(header)
    role = _OTHER_WORD.match(plain) or _SITE_WORD.match(plain)
    without_role = _REPEATED_HEADER.sub("", plain[role.end() if role else 0 :])
    spellings = [plain, without_role, re.sub(r"(?<=\D)1$", "", without_role)]
    # As in `Owner's City` and `addr:street`.
    spellings.append(re.sub(f"^(?:s|{_ADDRESS})(?=.)" if role else f"^{_ADDRESS}(?=.)", "", without_role))
    for spelling in spellings:
        part = part_named(spelling)
        if part:
            return part
    for part, pattern in _PATTERNS.items():
        if any(re.fullmatch(pattern, spelling) for spelling in spellings):
            return part
    return ""


def names_other_number(header: str) -> bool:
    """Say whether a header is that of numbers which are no house numbers, such as a block's or a range's end."""
    return bool(_OTHER_NUMBER.search(plain_header(header)))


def stands_after_street(header: str) -> bool | None:
    """Say on which side of the street's name a header puts a directional or a type, if it does."""
    plain = plain_header(header)
    if re.search(r"pre|pfx|prd", plain):
        return False
    if re.search(r"pos|suf|sfx|pod|quad", plain):
        return True
    return None
