"""The tutorial, typed into terminals as it stands, and each output that it shows."""

import asyncio
import re
import sys
from pathlib import Path

import pytest

from tests.commands import Terminal, finished, next_line
from tests.programs.environments import ADDRESS_IN_DOCS, free_port

TUTORIAL = Path(__file__).parents[1] / "docs" / "tutorial.md"


def assert_reads_as(printed, shown):
    """Spacing is free, `...` stands for a secret, and a slow machine may make an alert older."""
    pattern = re.escape("".join(shown.replace(" now ", "\0").split()))
    pattern = pattern.replace(re.escape("..."), ".+?").replace("\0", r"(now|\dm)")
    assert re.fullmatch(pattern, "".join(printed.split())), f"{printed}\nis not\n{shown}"


async def next_lines(process, like):
    return "".join([await next_line(process.stdout) for _ in like.splitlines()])


@pytest.fixture
async def terminal(tmp_path):
    opened = Terminal("", "", tmp_path)
    opened.env = {name: value for name, value in opened.env.items() if "TOCSIN" not in name}
    yield opened
    for process in opened.processes:
        if process.returncode is None:
            process.terminate()
            await finished(process)


async def test_the_tutorial_goes_as_it_says(terminal, tmp_path):
    port = free_port()
    terminal.env |= {"TOCSIN_DATA_DIR": str(tmp_path / "data"), "TOCSIN_PORT": str(port)}
    page = TUTORIAL.read_text().replace(ADDRESS_IN_DOCS, f"http://127.0.0.1:{port}")
    page = re.sub(r"\b9000\b", str(free_port()), page)
    blocks = re.findall(r"```(\w+)\n(.*?)```", page, re.DOTALL)
    (_, serve), (_, greeting), (_, script), (_, exports), *steps = blocks

    server = await terminal.start("-c", f"exec env {serve}", program="sh")
    async with asyncio.timeout(60):
        printed = (await server.stdout.readline()).decode()
    printed += await next_line(server.stdout) + await next_line(server.stdout)
    assert_reads_as(printed, greeting)
    exports = exports.replace("tocsin_...", re.search(r"tocsin_\S+", printed)[0])
    listener = await terminal.start("-c", script, program=sys.executable)

    printed = None
    for language, text in steps:
        if language == "sh":
            assert not printed, "The tutorial does not show this output."
            typed = f"exec 2>&1\n{exports}{text}".replace("curl ", "curl -sS ")
            printed = (await terminal.run("-c", typed, program="sh")).out
        else:
            # An output that follows no command is the listener's.
            assert_reads_as(printed or await next_lines(listener, text), text)
            printed = None
