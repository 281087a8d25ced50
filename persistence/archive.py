"""A backup's file: a zip of a manifest and of each table in the text format of COPY."""

import os
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from zipfile import ZipFile

import msgspec

from model.errors import Invalid
from model.values import Value

_MANIFEST = "tocsin-backup.json"
_KEY = "secret.key"


class SavedTable(Value, frozen=True):
    name: str
    columns: tuple[str, ...]
    row_count: int = 0

    @property
    def member(self) -> str:
        return f"tables/{self.name}.copy"


class Manifest(Value, frozen=True):
    revision: str
    made_at: datetime
    # Each comes after those that it refers to.
    tables: tuple[SavedTable, ...]
    sequences: dict[str, int]

    def rows_in(self, name: str) -> int:
        return sum(each.row_count for each in self.tables if each.name == name)


@contextmanager
def writing(path: Path) -> Iterator[ZipFile]:
    """The file is readable by its owner alone, and appears only once it is whole."""
    if path.exists():
        raise Invalid(f"{path} exists already. Give the backup another name.")
    try:
        descriptor, name = tempfile.mkstemp(".part", f".{path.name}.", path.parent)
        try:
            with os.fdopen(descriptor, "wb") as draft:
                with ZipFile(draft, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
                    yield archive
                draft.flush()
                os.fsync(descriptor)
            Path(name).rename(path)
        finally:
            Path(name).unlink(missing_ok=True)
    except OSError as error:
        raise Invalid(f"Cannot write {path}: {error.strerror}") from error


def finish(archive: ZipFile, manifest: Manifest, secret_key: str | None) -> None:
    archive.writestr(_MANIFEST, msgspec.json.encode(manifest))
    if secret_key:
        archive.writestr(_KEY, secret_key)


@contextmanager
def reading(path: Path) -> Iterator[tuple[ZipFile, Manifest]]:
    """Every checksum is tried first, so that a damaged file touches no database."""
    damaged = Invalid(f"{path} is damaged, or is not a backup that Tocsin made.")
    try:
        archive = ZipFile(path)
    except OSError as error:
        raise Invalid(f"Cannot read {path}: {error.strerror}") from error
    except zipfile.BadZipFile:
        raise damaged from None
    with archive:
        try:
            manifest = msgspec.json.decode(archive.read(_MANIFEST), type=Manifest)
            has_all = {each.member for each in manifest.tables} <= set(archive.namelist())
            if not has_all or archive.testzip():
                raise damaged
        except (KeyError, EOFError, zipfile.BadZipFile, zlib.error, msgspec.DecodeError):
            raise damaged from None
        yield archive, manifest


def secret_key_in(archive: ZipFile) -> str | None:
    return archive.read(_KEY).decode() if _KEY in archive.namelist() else None
