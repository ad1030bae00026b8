"""The user's files, kept in a folder beside the case base so that a restart loses nothing."""

import secrets
import shutil
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path, PureWindowsPath
from typing import Annotated, Literal

import pydantic

from cbr.cycle.domain import Domain
from cbr.cycle.domain_lookup import domain_type
from cbr.errors import InputError
from cbr.files import Source
from cbr.files.formats import format_of
from cbr.files.outputs import replacing_internal
from cbr.registry import DEFAULT_DOMAIN
from cbr.schema import KEY, ImportOptions
from cbr.schema.fields import FieldType
from cbr.schema.listing import place_of
from cbr.schema.values import MAX_CELL

STREETS = "streets"
# A length makes pydantic refuse text that is not Unicode, too.
Text = Annotated[str, pydantic.Field(max_length=MAX_CELL)]


class Reading(pydantic.BaseModel):
    """The user's choice of a file's sheet, header and coordinate system, as in `Source`."""

    sheet: str | None = None
    all_sheets: bool = False
    header_row: int | None = pydantic.Field(default=None, ge=0, le=1_000_000)
    # Only a code, since PROJ's other forms can name files.
    crs: str | None = pydantic.Field(default=None, pattern=r"^(EPSG|ESRI):\d{1,7}$")


class Form(pydantic.BaseModel):
    """The user's choices for a file. With no `columns`, they are found. Those from `kind` on are for a list.

    `kind` is a domain's name, or `streets` for centrelines. `types` has a plain table's column with the type of its
    field, or with `id` or `carried`.
    """

    model_config = pydantic.ConfigDict(extra="forbid")
    columns: dict[Text, Text] | None = None
    level: Text | None = None
    accept: float | None = pydantic.Field(default=None, ge=0.5, le=1)
    kind: Text = DEFAULT_DOMAIN
    types: dict[Text, FieldType | Literal["id", "carried"]] = {}
    target: Text | None = None
    decimal: Literal[".", ","] | None = None
    date_format: Literal["%d/%m/%Y", "%m/%d/%Y"] | None = None
    city: Text | None = None
    state: Text | None = None

    @property
    def domain(self) -> type[Domain]:
        """The domain that reads the list."""
        return domain_type(DEFAULT_DOMAIN if self.kind == STREETS else self.kind)

    def import_options(self) -> ImportOptions:
        """Return the choices as those of an import."""
        # Any other name would be taken for the path of a schema.
        _ = self.domain
        spelling = self.model_dump(include={"decimal", "date_format"}, exclude_none=True)
        id_column = next((name for name, role in self.types.items() if role == "id"), None)
        return ImportOptions(
            self.kind,
            self.target,
            {KEY: id_column} if id_column else self.columns,
            spelling,
            place=place_of(self.city, self.state),
            carried=[name for name, role in self.types.items() if role == "carried"],
            types={name: role for name, role in self.types.items() if role not in ("id", "carried")},
        )


class Download(pydantic.BaseModel):
    """The user's choices for a file's results. With no `suffix`, they are the file itself with columns added."""

    suffix: Literal["", ".xlsx", ".csv", ".geojson", ".gpkg", ".zip"] = ""
    keeps_all: bool = False


class Upload(pydantic.BaseModel):
    """An uploaded file.

    `name` is only ever shown. `form` and `draft` are what stands in the page's form, and `reading`, `columns`,
    `level` and `accept` are what is in use. The counts hold for the version `answered_at` of the base, and the results
    file for `written_at`.
    """

    name: str
    suffix: str
    reading: Reading = Reading()
    draft: Reading | None = None
    sheets: list[str] = []
    form: Form = Form()
    columns: dict[str, str] = {}
    level: str | None = None
    accept: float | None = None
    download: Download = Download()
    # When it was uploaded, and the list's edition then.
    added: float = 0
    edition: str = ""
    rows: int = 0
    # The decisions in its own `cbr_decision` that are not in force.
    pending: int = 0
    statuses: dict[str, int] = {}
    located: dict[str, int] = {}
    repaired: dict[str, int] = {}
    # For a field of each layer of areas, its values with their counts.
    areas: dict[str, list[tuple[str, int]]] = {}
    notes: list[str] = []
    reasons: list[tuple[str, int, str]] = []
    learned: list[tuple[str, str, str, int]] = []
    answered_at: tuple[str, int] | None = None
    written_at: tuple[str, int] | None = None

    @classmethod
    def named(cls, name: str) -> "Upload":
        """Describe a file by the name that the browser gave."""
        shown = Path(PureWindowsPath(name).name)
        _, is_packed = format_of(shown)
        suffix = (shown.with_suffix("").suffix + ".gz" if is_packed else shown.suffix).lower()
        return cls(name=shown.name, suffix=suffix, added=time.time())

    def keep_columns_for(self, domain: Domain) -> None:
        """Forget the columns if they were chosen for a list with other fields."""
        chosen_fields = {*self.columns, *(self.form.columns or ())}
        known_fields = {*domain.query_reader.query_fields, *domain.list_reader().field_notes()}
        if not chosen_fields <= known_fields:
            self.columns = {}
            self.level = None
            self.accept = None
            self.form = Form()

    def put_in_use(self, form: Form) -> None:
        """Read and answer the file as a form says from now on. Its counts and results are then out of date."""
        self.form = form
        self.columns = form.columns or {}
        self.level = form.level
        self.accept = form.accept
        self.reading = self.draft or self.reading
        self.draft = None
        self.answered_at = None
        self.written_at = None

    def choose_download(self, download: Download) -> None:
        """Write the results so from now on."""
        if download != self.download:
            self.download = download
            self.written_at = None

    @property
    def stamp(self) -> str:
        """What tells it from any other upload in its place."""
        return repr(self.added)

    @property
    def result_suffix(self) -> str:
        """The extension of the results file."""
        return self.download.suffix or {".xls": ".xlsx", ".zip": ".gpkg"}.get(self.suffix, self.suffix)

    @property
    def result_name(self) -> str:
        """The name under which the results are downloaded."""
        return f"{self.name[: len(self.name) - len(self.suffix)]}-results{self.result_suffix}"


class UploadFolder:
    """The place of one file and its results. Its name is the file's `id`."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self.id = folder.name
        self._note = self._folder / "about.json"
        self.upload: Upload | None = None
        with suppress(OSError, pydantic.ValidationError):
            self.upload = Upload.model_validate_json(self._note.read_bytes())

    def require(self) -> Upload:
        """Return the upload, or say that there is none."""
        if self.upload is None:
            raise InputError("No file has been dropped in yet.")
        return self.upload

    @property
    def source(self) -> Source:
        """The uploaded file."""
        upload = self.require()
        return Source(self._folder / f"input{upload.suffix}", label=upload.name, **upload.reading.model_dump())

    @property
    def results(self) -> Path:
        """The path of its results."""
        return self._folder / f"results{self.require().result_suffix}"

    def draft(self, name: str) -> Path:
        """Where a new file waits until it proves readable."""
        try:
            self._folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(f"Cannot keep a file beside the case base: {error.strerror}.") from None
        return self._folder / f"draft-{name}"

    def take(self, draft: Path, upload: Upload) -> None:
        """Put a draft in place of the earlier file."""
        if self.upload:
            self.source.path.unlink(missing_ok=True)
        self.upload = upload
        draft.replace(self.source.path)
        self.save()

    def save(self) -> None:
        """Store what is known of the upload."""
        with replacing_internal(self._note) as file:
            file.write(self.require().model_dump_json().encode())

    def clear(self) -> None:
        """Remove the file and its results."""
        shutil.rmtree(self._folder, ignore_errors=True)
        self.upload = None


class Uploads:
    """The typed files, which stay until they are removed, and the `list` that waits for its import."""

    def __init__(self, db: Path) -> None:
        self._root = db.with_name(f"{db.name}-files")
        self.list = UploadFolder(self._root / "list")
        folders = [UploadFolder(note.parent) for note in self._root.glob("*/about.json")]
        self._files = {folder.id: folder for folder in folders if folder.upload and folder.id != self.list.id}

    @property
    def files(self) -> Sequence[UploadFolder]:
        """The typed files, newest first."""
        # A copy, since another request may add a file meanwhile.
        folders = list(self._files.values())
        filled = [folder for folder in folders if folder.upload]
        return sorted(filled, key=lambda folder: -folder.require().added)

    def previewed_list(self, stamp: str) -> UploadFolder:
        """Return the list's place, unless another upload has taken it since the one with this `stamp` was shown."""
        upload = self.list.upload
        if stamp and (upload is None or upload.stamp != stamp):
            now = f"{upload.name} has been dropped in" if upload else "it has been imported or removed"
            raise InputError(f"Nothing was changed. Since this list was shown, {now} in another tab.")
        return self.list

    def new(self) -> UploadFolder:
        """Return the place for another typed file."""
        folder = UploadFolder(self._root / secrets.token_hex(4))
        self._files[folder.id] = folder
        return folder

    def file(self, file_id: str = "") -> UploadFolder:
        """Return a typed file, by default the newest."""
        for folder in self.files:
            if file_id in ("", folder.id):
                return folder
        raise InputError("That file has been removed." if file_id else "No file has been dropped in yet.")
