"""The tables that every case base has. The table `cases` follows the schema; see `cbr.store.cases`."""

from sqlalchemy.orm import registry
from sqlmodel import Field, SQLModel


class Table(SQLModel, registry=registry()):
    """The base of cbr's tables.

    Has a registry of its own, so that these tables stay out of a host application's database.
    """


class Setting(Table, table=True):
    """The schema, the learned model and the import's choices as JSON, the edition's name, and a stamp."""

    __tablename__ = "settings"
    name: str = Field(primary_key=True)
    value: str


class Change(Table, table=True):
    """One changed case, logged by a trigger. No id means that any case may have changed."""

    __tablename__ = "changes"
    __table_args__ = {"sqlite_autoincrement": True}
    revision: int | None = Field(default=None, primary_key=True)
    case_id: str | None = None


class Derived(Table, table=True):
    """Search data that can always be made again from the cases."""

    __tablename__ = "derived"
    name: str = Field(primary_key=True)
    part: str = Field(primary_key=True)
    revision: int
    checksum: int
    data: bytes


class Action(Table, table=True):
    """One entry of the history: something that can be undone as a whole."""

    __tablename__ = "actions"
    id: int | None = Field(default=None, primary_key=True)
    kind: str
    at: str
    source: str
    undone: bool = False


class DecisionRow(Table, table=True):
    """What a person said that one input means. No case id means "none of these".

    A row with an empty query only holds rules.
    """

    __tablename__ = "decisions"
    id: int | None = Field(default=None, primary_key=True)
    action_id: int = Field(foreign_key="actions.id", index=True)
    query: str
    case_id: str | None
    case: str | None


class RuleRow(Table, table=True):
    """A spelling that a decision confirmed, and where it holds."""

    __tablename__ = "rules"
    id: int | None = Field(default=None, primary_key=True)
    decision_id: int = Field(foreign_key="decisions.id", index=True)
    kind: str
    scope: str
    typed: str
    meant: str


class Edit(Table, table=True):
    """A case before and after an action, as JSON. None means that it did not exist."""

    __tablename__ = "edits"
    id: int | None = Field(default=None, primary_key=True)
    action_id: int = Field(foreign_key="actions.id", index=True)
    case_id: str = Field(index=True)
    before: str | None
    after: str | None


class Link(Table, table=True):
    """How a decision reads since an action that replaced the cases or the schema. `stale` says why it lapsed."""

    __tablename__ = "links"
    id: int | None = Field(default=None, primary_key=True)
    action_id: int = Field(foreign_key="actions.id")
    decision_id: int = Field(foreign_key="decisions.id")
    query: str
    case_id: str | None
    case: str | None
    stale: str | None


class PastEdition(Table, table=True):
    """An edition that another has followed, and where its ids went, as Parquet.

    Only the last one keeps its `cases`, also as Parquet, and the `rest` of what an undo needs, as JSON.
    """

    __tablename__ = "editions"
    id: int | None = Field(default=None, primary_key=True)
    action_id: int = Field(foreign_key="actions.id")
    name: str
    moves: bytes
    cases: bytes | None = None
    rest: str | None = None


class Layer(Table, table=True):
    """One table that an action stored beside the cases, as Parquet."""

    __tablename__ = "layers"
    action_id: int = Field(foreign_key="actions.id", primary_key=True)
    name: str = Field(primary_key=True)
    data: bytes
