"""Between a domain's class and the name under which a schema stores it."""

from typing import TYPE_CHECKING

from cbr.cycle.domain import Domain
from cbr.cycle.view import View
from cbr.errors import SchemaError, StoreError, unknown
from cbr.registry import DOMAINS, PLAIN_DOMAIN, place_of

if TYPE_CHECKING:
    from cbr.schema import Schema
    from cbr.schema.schema import SchemaSource


def domain_type(name: str | None) -> type[Domain]:
    """Return the domain of that name, or raise `StoreError`. A schema that names none is of plain records."""
    known_type = known_domain_type(name)
    if known_type is None:
        advice = "Install the package that offers it, or define its class before you open the base."
        raise StoreError(f"{unknown('domain', name, DOMAINS.names())} {advice}")
    return known_type


def domain_of(view: View) -> Domain:
    """Return the domain of a case base at one moment."""
    return domain_type(view.cases.domain_name).for_view(view)


def holds_no_list(domain: Domain) -> StoreError:
    """Return the error for correcting against a base that is one for `retrieve` and `solve`."""
    return StoreError(f"{domain.view.database.path} holds no address list. Use `cbr retrieve` or `cbr solve` on it.")


def known_domain_type(name: str | None) -> type[Domain] | None:
    """Return the domain of that name if a package offers it, or if this program has defined it.

    No module is imported by a name that comes from a base, since a base may be a stranger's file.
    """
    registered = DOMAINS.get(name or PLAIN_DOMAIN)
    if isinstance(registered, type) and issubclass(registered, Domain):
        return registered
    return _defined_types().get(name or "")


def schema_of(source: "SchemaSource | type[Domain]") -> "Schema":
    """Load a schema. A domain's class, or that class's own `schema`, gives one that names the domain."""
    from cbr.schema import Schema

    if isinstance(source, type) and issubclass(source, Domain):
        return _schema_of_domain(source)

    schema = Schema.load(source)
    if schema.domain is not None:
        return schema
    owners = [defined for defined in _defined_types().values() if defined.schema is source]
    if len(owners) > 1:
        names = " and ".join(owner.__name__ for owner in owners)
        raise SchemaError(f"This schema is that of the domains {names}. Give the class that you mean as the schema.")
    return _schema_of_domain(owners[0]) if owners else schema


def _schema_of_domain(domain_class: type[Domain]) -> "Schema":
    from cbr.schema import Schema

    if domain_class.schema is None:
        raise SchemaError(f"The domain {domain_class.__name__} has no `schema`.")
    schema = Schema.load(domain_class.schema)
    if schema.domain is not None and known_domain_type(schema.domain) is domain_class:
        return schema
    name = DOMAINS.name_of(domain_class) or place_of(domain_class)
    return schema.model_copy(update={"domain": name})


def _defined_types() -> dict[str, type[Domain]]:
    """Return every subclass of `Domain` by its `place_of`. Of two with one name, as in a notebook, the later counts."""
    types_by_name = {}
    waiting = Domain.__subclasses__()
    while waiting:
        subclass = waiting.pop(0)
        types_by_name[place_of(subclass)] = subclass
        waiting.extend(subclass.__subclasses__())
    return types_by_name
