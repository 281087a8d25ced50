"""Sending Great Expectations' results, and saying what came of them."""

import json
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import msgspec
import typer
from msgspec.structs import replace

from api.client import fail
from api.client_streams import failing_plainly, retried
from api.ingestion.gx_payloads import Request
from api.push import gx_files
from api.push.gx_files import Validation
from api.push.receipts import post, print_outcomes
from api.terminal import plain, say
from model.errors import Invalid
from model.text import counted

_EVERY_ASSET = ""


def _by_asset(datasets: Sequence[str]) -> dict[str, str]:
    found = {}
    for given in datasets:
        if not (match := re.fullmatch(r"(?:([^/]+?)=)?([^=]*/.+)", given)):
            fail(plain(f"--dataset {given} is not ODDRN or ASSET=ODDRN. An alias will do too."))
        found[match[1] or _EVERY_ASSET] = match[2]
    return found


def _read(
    paths: Sequence[Path], suite: str | None, dataset: str | None
) -> tuple[list[tuple[Path, Validation]], list[str]]:
    found, problems = [], []
    for path in paths:
        files = sorted(path.rglob("*.json")) if path.is_dir() else [path]
        if not files:
            problems.append(f"{path}: It holds no .json file.")
        for file in files:
            try:
                found += [(file, each) for each in gx_files.read(file, suite, dataset)]
            except Invalid as invalid:
                problems.append(f"{file}: {invalid.message}")
    return found, problems


def _asset_of(validation: Validation) -> str:
    return validation.meta.active_batch_definition.data_asset_name


def _in_file(problem: Any, files: Sequence[Path]) -> str:
    place = re.sub(r"^validations\[(\d+)\]\.?", lambda m: f"{files[int(m[1])]} ", problem["place"])
    return f"{place.strip()}: {problem['message']}"


def push(
    paths: Sequence[Path],
    datasets: Sequence[str],
    suite: str | None,
    source: str,
    environment: str | None,
    has_examples: bool,
    wait: float,
    as_json: bool,
) -> None:
    """All go in one request, so that each suite's results are one run."""
    oddrns = _by_asset(datasets)
    found, problems = _read(paths, suite, oddrns.get(_EVERY_ASSET))
    for problem in problems:
        say(problem, err=True)
    if not found:
        raise typer.Exit(1)
    for unused in sorted(oddrns.keys() - {_EVERY_ASSET, *(_asset_of(each) for _, each in found)}):
        say(f"Warning: no result is of the asset {unused}.", err=True)
    validations = [
        replace(
            each,
            results=[gx_files.to_send(result, has_examples) for result in each.results],
            dataset_oddrn=oddrns.get(_asset_of(each), oddrns.get(_EVERY_ASSET)),
        )
        for _, each in found
    ]
    body = json.dumps(msgspec.to_builtins(Request(source, validations)))
    with failing_plainly():
        reply = retried(lambda: post("/ingestion/gx", body, environment), wait)
        if as_json:
            say(json.dumps(reply))
        else:
            print_outcomes(reply, counted(reply["accepted"], "result"))
        files = [file for file, _ in found]
        for refused in reply["problems"]:
            say(_in_file(refused, files), err=True)
    if problems or reply["problems"]:
        raise typer.Exit(1)
