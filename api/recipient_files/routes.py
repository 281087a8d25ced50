import asyncio
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from operator import attrgetter

from starlette.datastructures import QueryParams
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from api.bodies import read_body
from api.credentials import secret_of_user, session_of
from api.recipient_files.sheets import Cell, write_csv, write_workbook
from api.recipient_files.table import WIDTHS, cells_of, read_table
from api.replies import STATUSES, json_reply
from domain.access.session import Session
from domain.notifications.recipient_draft import Effect
from domain.notifications.recipient_import import RowProblem, check_rows, export_rows, import_rows
from model.errors import Invalid, LimitExceeded, NotFound
from model.text import counted

_MAX_FILE_BYTES = 20 * 2**20
_MOST_PROBLEMS_LISTED = 1_000
_FORMATS: dict[str, tuple[str, Callable[[Iterable[Sequence[Cell]]], bytes]]] = {
    "csv": ("text/csv", write_csv),
    "xlsx": (
        "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
        partial(write_workbook, title="Recipients", widths=WIDTHS),
    ),
}


async def _users_session(request: Request) -> Session:
    session = await session_of(request, secret_of_user(request))
    session.viewer()
    return session


def _is_dry_run(parameters: QueryParams) -> bool:
    """A misspelt dry run must not become a real one."""
    given = [(name, value.lower()) for name, value in parameters.multi_items()]
    if given not in ([], [("dryRun", "true")], [("dryRun", "false")]):
        raise Invalid("The only parameter is dryRun, which is true or false.")
    return given == [("dryRun", "true")]


def _refusal(problems: list[RowProblem]) -> Response:
    code = "FORBIDDEN" if all(each.code == "FORBIDDEN" for each in problems) else "INVALID"
    content = {
        "code": code,
        "message": f"Nothing was imported: the file has {counted(len(problems), 'problem')}.",
        "problems": sorted(problems, key=attrgetter("row"))[:_MOST_PROBLEMS_LISTED],
    }
    return json_reply(content, STATUSES[code])


async def _import(request: Request) -> Response:
    session = await _users_session(request)
    is_dry_run = _is_dry_run(request.query_params)
    if request.headers.get("content-type", "").startswith("multipart/"):
        raise Invalid("Send the file itself as the body, not a form: curl --data-binary @FILE.")
    body = await read_body(request)
    if len(body) > _MAX_FILE_BYTES:
        raise LimitExceeded(f"The file is over {_MAX_FILE_BYTES >> 20} MB. Split it.")
    # Even a small workbook can unpack to a large one.
    table = await asyncio.to_thread(read_table, body)
    result = await (check_rows if is_dry_run or table.problems else import_rows)(
        session, table.rows
    )
    if problems := table.problems + result.problems:
        return _refusal(problems)
    counts = {effect.lower(): result.effects[effect] for effect in Effect}
    return json_reply({"isDryRun": is_dry_run, **counts})


async def _export(request: Request) -> Response:
    session = await _users_session(request)
    extension = request.path_params["extension"]
    if extension not in _FORMATS:
        raise NotFound("Ask for /export/recipients.csv or /export/recipients.xlsx.")
    media_type, write = _FORMATS[extension]
    content = await asyncio.to_thread(write, cells_of(export_rows(session.viewer())))
    disposition = {"Content-Disposition": f'attachment; filename="recipients.{extension}"'}
    return Response(content, headers=disposition, media_type=media_type)


RECIPIENT_FILE_ROUTES = [
    Route("/import/recipients", _import, methods=["POST"]),
    Route("/export/recipients.{extension}", _export),
]
