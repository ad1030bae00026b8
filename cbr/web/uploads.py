"""The user's files, kept in a folder beside the case base so that a restart loses nothing."""

from contextlib import suppress
from pathlib import Path, PureWindowsPath

import pydantic

from cbr.errors import InputError
from cbr.files import Source, replacing
from cbr.files.formats import format_of


class Reading(pydantic.BaseModel):
    """The user's choice of a file's sheet and header, as in `Source`."""

    sheet: str | None = None
    all_sheets: bool = False
    header_row: int | None = pydantic.Field(default=None, ge=0, le=1_000_000)


class Upload(pydantic.BaseModel):
    """An uploaded file.

    `name` is only ever shown. `answered_at` is the version of the base that the results hold for.
    """

    name: str
    suffix: str
    reading: Reading = Reading()
    sheets: list[str] = []
    columns: dict[str, str] = {}
    rows: int = 0
    statuses: dict[str, int] = {}
    located: dict[str, int] = {}
    notes: list[str] = []
    reasons: list[tuple[str, int, str]] = []
    learned: list[tuple[str, str, str, int]] = []
    answered_at: tuple[str, int] | None = None

    @classmethod
    def named(cls, name: str) -> "Upload":
        """Describe a file by the name that the browser gave."""
        shown = Path(PureWindowsPath(name).name)
        _, is_packed = format_of(shown)
        suffix = (shown.with_suffix("").suffix + ".gz" if is_packed else shown.suffix).lower()
        return cls(name=shown.name, suffix=suffix)

    @property
    def result_suffix(self) -> str:
        """The extension of the results file."""
        return {".xls": ".xlsx", ".zip": ".gpkg"}.get(self.suffix, self.suffix)

    @property
    def result_name(self) -> str:
        """The name under which the results are downloaded."""
        return f"{self.name[: len(self.name) - len(self.suffix)]}-results{self.result_suffix}"


class UploadFolder:
    """The place of one file, which the next one takes over."""

    def __init__(self, db: Path, role: str) -> None:
        self._folder = db.with_name(f"{db.name}-files") / role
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

    @property
    def map(self) -> Path:
        """The path of the map of its located rows."""
        return self._folder / "map.svg"

    def draft(self, name: str) -> Path:
        """Where a new file waits until it proves readable."""
        try:
            self._folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(f"Cannot keep a file beside the case base: {error.strerror}.") from None
        return self._folder / f"draft-{name}"

    def take(self, draft: Path, upload: Upload) -> None:
        """Put a draft in place of the earlier file."""
        self.clear()
        self.upload = upload
        draft.replace(self.source.path)
        self.save()

    def save(self) -> None:
        """Store what is known of the upload."""
        with replacing(self._note) as file:
            file.write(self.require().model_dump_json().encode())

    def clear(self) -> None:
        """Remove the file and its results."""
        for path in (self._note, self.source.path, self.results, self.map) if self.upload else ():
            path.unlink(missing_ok=True)
        self.upload = None
