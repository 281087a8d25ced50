"""`tocsin gate`."""

import time
from enum import IntEnum
from typing import Annotated, Any, NoReturn

import typer

from api.client import NoAnswer, query
from model.alerts import AlertType
from model.impact import GatePurpose

_QUERY = """
query Gate($oddrn: String!, $purpose: GatePurpose, $include: [AlertType!]) {
  gate(oddrn: $oddrn, purpose: $purpose, include: $include) {
    isSafe purpose reasons { summary } hasMoreReasons unhealthySourceOddrns
  }
}
"""


class _Exit(IntEnum):
    SAFE = 0
    UNSAFE = 1
    UNKNOWN = 2


def _ask(variables: dict[str, Any], timeout: float) -> tuple[_Exit, str]:
    data = query(_QUERY, variables, timeout)
    try:
        if (answer := data["gate"]) is None:
            message = f"Tocsin knows no entity {variables['oddrn']} that this token may see."
            raise NoAnswer(message, may_pass=False)
        is_safe = answer["isSafe"] is True
        verdict = f"{'Safe' if is_safe else 'Not safe'} to {answer['purpose'].lower()}"
        lines = [
            f"{verdict}: {variables['oddrn']}",
            *(f"- {reason['summary']}" for reason in answer["reasons"]),
            *(["- And more."] if answer["hasMoreReasons"] else []),
            *(f"Warning: {each} is not reporting." for each in answer["unhealthySourceOddrns"]),
        ]
    except (KeyError, TypeError, AttributeError):
        raise NoAnswer("The answer is not Tocsin's. Check TOCSIN_URL.", may_pass=False) from None
    # Names come from producers, and must not drive a terminal or a CI runner.
    printable = ("".join(c if c.isprintable() else " " for c in line) for line in lines)
    return _Exit.SAFE if is_safe else _Exit.UNSAFE, "\n".join(printable)


def _seconds(value: float) -> float:
    if not 0 <= value <= 10**7:
        raise typer.BadParameter("Give a number of seconds, from 0 to 10,000,000.")
    return value


def gate(
    entity: Annotated[str, typer.Argument(help="Its ODDRN.")],
    wait: Annotated[
        float,
        typer.Option(metavar="SECONDS", callback=_seconds, help="Keep asking until it is safe."),
    ] = 0,
    interval: Annotated[
        float, typer.Option(metavar="SECONDS", callback=_seconds, help="Between two questions.")
    ] = 10,
    timeout: Annotated[
        float, typer.Option(metavar="SECONDS", callback=_seconds, help="For each answer.")
    ] = 30,
    to: Annotated[
        GatePurpose | None,
        typer.Option(case_sensitive=False, help="Omitted: run for a job, DAG or test, else read."),
    ] = None,
    include: Annotated[
        list[AlertType] | None,
        typer.Option(case_sensitive=False, metavar="TYPE", help="Another alert type that counts."),
    ] = None,
) -> NoReturn:
    """Ask the server at TOCSIN_URL, with TOCSIN_TOKEN, whether an entity is safe to use now.

    Exits with 0 if it is safe, 1 if it is not, and 2 if that is unknown.
    """
    variables = {"oddrn": entity, "purpose": to, "include": include}
    deadline, status, said = time.monotonic() + wait, _Exit.UNKNOWN, None
    while True:
        try:
            status, text = _ask(variables, timeout)
            is_final, is_error = status is _Exit.SAFE, False
        except NoAnswer as problem:
            # Through an outage the last answer stands, which can only have been "unsafe".
            status = status if problem.may_pass else _Exit.UNKNOWN
            text, is_final, is_error = str(problem), not problem.may_pass, True
        if text != said:
            typer.echo(said := text, err=is_error)
        left = deadline - time.monotonic()
        if is_final or left <= 0:
            raise typer.Exit(status)
        time.sleep(min(max(interval, 0.1), left))
