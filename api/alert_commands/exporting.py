"""Saving what the export endpoint streams."""

import os
import sys
from enum import StrEnum
from pathlib import Path

from api.alert_commands.selection import Selection
from api.client import fail
from api.client_streams import lines_of, streamed
from api.terminal import plain_record


class Format(StrEnum):
    CSV = "csv"
    JSONL = "jsonl"


_MEDIA_TYPES = {Format.CSV: "text/csv", Format.JSONL: "application/jsonl"}


def export(selection: Selection, form: Format, file: Path | None) -> None:
    params = {"view": selection.view, **selection.filter}
    with streamed("GET", f"/export/alerts.{form}", _MEDIA_TYPES[form], params=params) as reply:
        if file is None:
            sys.stdout.buffer.writelines(f"{plain_record(x)}\n".encode() for x in lines_of(reply))
            sys.stdout.flush()
            return
        # An export that breaks off must not pass for a whole one, nor cost the last.
        partial = file.with_name(f".{file.name}.{os.getpid()}")
        try:
            out = partial.open("wb")
            try:
                with out:
                    out.writelines(reply.iter_bytes())
                partial.replace(file)
            finally:
                partial.unlink(missing_ok=True)
        except OSError as error:
            fail(f"Cannot write {file}: {error.strerror}.")
