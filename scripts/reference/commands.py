from collections.abc import Iterator
from typing import Any

import typer

from api.cli import app
from scripts.reference.markdown import as_code, described, table


def _leaves(name: str, command: Any) -> Iterator[tuple[str, Any]]:
    if not hasattr(command, "commands"):
        yield name, command
        return
    for word, inner in sorted(command.commands.items()):
        if not inner.hidden:
            yield from _leaves(f"{name} {word}", inner)


def _placeholder(argument: Any) -> str:
    name = argument.metavar or argument.name.upper() + "..." * (argument.nargs == -1)
    return name if argument.required else f"[{name.strip('[]')}]"


def _spelling(parameter: Any) -> str:
    if parameter.param_type_name == "argument":
        return as_code([_placeholder(parameter)])
    names = (*parameter.opts, *parameter.secondary_opts)
    return as_code(f"{each} {parameter.metavar or ''}".strip() for each in names)


def _default(parameter: Any) -> str:
    default = parameter.default
    if parameter.required:
        return "required"
    if default is False or default in (None, "", (), []):
        return ""
    if default is True:
        return "on"
    return as_code([str(default).lower() if parameter.type_descriptor.choices else default])


def _row(command_name: str, parameter: Any) -> tuple[str, str, str]:
    name = _spelling(parameter)
    sentences = [described(f"{name} of {command_name}", parameter.help)]
    if choices := parameter.type_descriptor.choices:
        sentences.append(f"One of {as_code(str(each).lower() for each in choices)}.")
    if parameter.multiple and "Repeatable" not in sentences[0]:
        sentences.append("Repeatable.")
    if parameter.envvar:
        sentences.append(f"Also read from `{parameter.envvar}`.")
    return name, _default(parameter), " ".join(sentences)


def page() -> Iterator[str]:
    yield "# Commands"
    yield (
        "A command that calls a server finds it at `TOCSIN_URL`, by default "
        "`http://127.0.0.1:8000`, and sends `TOCSIN_TOKEN`. One that runs the server or opens its "
        "database reads the [settings](settings.md). Each takes `--help`."
    )
    for name, command in _leaves("tocsin", typer.main.get_command(app)):
        parameters = [each for each in command.params if not each.hidden]
        arguments = [_placeholder(it) for it in parameters if it.param_type_name == "argument"]
        yield f"## {' '.join((name, *arguments))}"
        yield described(name, command.help)
        if parameters:
            yield table(("Takes", "Default", "Meaning"), (_row(name, it) for it in parameters))
