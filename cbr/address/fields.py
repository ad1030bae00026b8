"""The fields of an address."""

DOOR_FIELDS = ("number", "number_suffix")
STREET_FIELDS = ("predirectional", "street", "street_type", "postdirectional")
UNIT_FIELDS = ("unit_type", "unit", "unit_suffix")
FIELDS = (*DOOR_FIELDS, *STREET_FIELDS, *UNIT_FIELDS, "city", "state", "zip")
# The one field of a query, which holds the address as it was typed.
TEXT = "address"
