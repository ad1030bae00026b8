"""Domains and measures by name: built in, registered in this process, or offered by an installed package."""

from pkgutil import resolve_name
from typing import Any

from cbr.errors import CbrError


class Registry:
    """Objects by name. A name that is not known yet is looked for among the entry points of `group`.

    Attributes:
        known: each name's object, or a path such as `package.module:name` that is imported when it is first needed.
    """

    def __init__(self, group: str, **known: object) -> None:
        self.group = group
        self.known = known

    def get(self, name: str) -> Any:
        """Return the object of that name, or None."""
        entry = self.known.get(name) or self._entry_points().get(name)
        if not isinstance(entry, str):
            return entry
        try:
            self.known[name] = resolve_name(entry)
        except (ImportError, AttributeError) as error:
            raise CbrError(f"The entry point {name!r} of {self.group} cannot be loaded: {error}.") from None
        return self.known[name]

    def name_of(self, registered_class: type) -> str | None:
        """Return the name that a class has here, or None. Nothing is loaded."""
        place = place_of(registered_class)
        for name, entry in (self._entry_points() | self.known).items():
            if entry is registered_class or entry == place:
                return name
        return None

    def names(self) -> list[str]:
        """List every name, and load nothing."""
        return list(self.known | self._entry_points())

    def _entry_points(self) -> dict[str, str]:
        from importlib.metadata import entry_points

        return {point.name: point.value for point in entry_points(group=self.group)}


def place_of(defined_class: type) -> str:
    """Return a class's module and name as an entry point writes them: `hardware:Parts`."""
    return f"{defined_class.__module__}:{defined_class.__qualname__}"


# Our own entry points are repeated here, which spares each command a scan of all installed packages.
DOMAINS = Registry("cbr.domains", address="cbr.address.domain:Addresses", records="cbr.records.domain:Records")
MEASURES = Registry("cbr.measures")
# How the values of each identifying field type are compared. The others are in `cbr.similarity.identities`.
COMPARISONS = Registry("cbr.comparisons", address="cbr.address.comparing:ADDRESS")
# The domain of an imported list, unless the user names another.
DEFAULT_DOMAIN = "address"
# The domains that search an index on disk. The cases of any other are read into memory when its base is opened.
READ_ON_DEMAND = {"address"}
# The domain of a schema that names none.
PLAIN_DOMAIN = "records"
