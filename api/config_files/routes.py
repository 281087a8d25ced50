import asyncio
from collections import Counter
from collections.abc import Iterable
from typing import Any

import msgspec
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from api.bodies import read_body
from api.config_files.reading import File, read_file
from api.config_files.tree import MAX_BYTES, TOO_LARGE, Problem, Unreadable
from api.config_files.writing import write_change, write_file
from api.credentials import secret_in, session_of
from api.replies import STATUSES, json_reply
from domain.access.session import Session
from domain.config.applying import apply
from domain.config.describing import MANAGING, export
from domain.config.draft import Outcome, Remark
from model.errors import Invalid, LimitExceeded
from model.text import counted

_MOST_LISTED = 1_000


class _Application(msgspec.Struct, rename="camel", forbid_unknown_fields=True):
    """Unknown fields are refused, so that a misspelt dry run does not become a real one."""

    file: str
    secrets: dict[str, str] = {}
    dry_run: bool = False
    prune: bool = False


async def _admins_session(request: Request) -> Session:
    session = await session_of(request, secret_in(request.headers))
    session.viewer().require_admin(MANAGING)
    return session


async def _application(request: Request) -> _Application:
    if request.query_params:
        raise Invalid("This takes no parameters. Put dryRun and prune in the body.")
    try:
        given = msgspec.json.decode(await read_body(request), type=_Application)
    except (msgspec.DecodeError, UnicodeDecodeError):
        raise Invalid(
            'Send UTF-8 JSON: {"file": "YAML", "secrets": {"NAME": "VALUE"}, "dryRun": false, '
            '"prune": false}. Only file is needed.'
        ) from None
    if len(given.file.encode()) > MAX_BYTES:
        raise LimitExceeded(TOO_LARGE)
    return given


def _placed(file: File, remarks: Iterable[Remark]) -> list[Problem]:
    return [Problem(file.root.line_of(each.path), each.message) for each in remarks]


def _listed(problems: Iterable[Problem]) -> list[dict[str, Any]]:
    return [each._asdict() for each in sorted(problems)[:_MOST_LISTED]]


def _refusal(problems: Iterable[Problem]) -> Response:
    # An anchor's problem is met once for each of its aliases.
    distinct = set(problems)
    message = f"Nothing was applied: the file has {counted(len(distinct), 'problem')}."
    content = {"code": "INVALID", "message": message, "problems": _listed(distinct)}
    return json_reply(content, STATUSES["INVALID"])


def _report(file: File, outcome: Outcome, is_dry_run: bool) -> Response:
    changes = [*map(write_change, outcome.differences)]
    effects = Counter(each["effect"] for each in changes)
    return json_reply(
        {
            "isDryRun": is_dry_run,
            **{effect.lower(): effects[effect] for effect in ("ADDED", "CHANGED", "REMOVED")},
            "unchanged": outcome.unchanged,
            "changes": changes,
            "notes": _listed(_placed(file, outcome.notes[:_MOST_LISTED])),
            "signingSecrets": {each.channel.name: each.signing_secret for each in outcome.issued},
        }
    )


async def _apply(request: Request) -> Response:
    session = await _admins_session(request)
    given = await _application(request)
    try:
        file = await asyncio.to_thread(read_file, given.file)
    except Unreadable as unreadable:
        return _refusal([unreadable.problem])
    outcome = await apply(
        session,
        request.app.state.service.post,
        file.config,
        given.secrets,
        is_dry_run=given.dry_run or bool(file.problems),
        # An entry that could not be read would look like one that is gone.
        prunes=given.prune and not file.problems,
        unread_channels=file.unread_channels,
    )
    if file.problems or outcome.problems:
        return _refusal(file.problems + await asyncio.to_thread(_placed, file, outcome.problems))
    return await asyncio.to_thread(_report, file, outcome, given.dry_run)


async def _export(request: Request) -> Response:
    session = await _admins_session(request)
    config = export(session.viewer(), request.app.state.service.post)
    disposition = {"Content-Disposition": 'attachment; filename="tocsin.yaml"'}
    content = await asyncio.to_thread(write_file, config)
    return Response(content, headers=disposition, media_type="application/yaml")


CONFIG_FILE_ROUTES = [
    Route("/import/config", _apply, methods=["POST"]),
    Route("/export/config.yaml", _export),
]
