"""The manual: its examples work, its links lead somewhere, and its reference is the code's."""

import ast
import asyncio
import json
import re
from pathlib import Path

import graphql
import pytest
import yaml

from api.graphql import SCHEMA
from domain.access.session import Session
from scripts import reference
from tests.odd import job

ROOT = Path(__file__).parents[1]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")])
CONTRIBUTING = ROOT / "CONTRIBUTING.md"


def examples(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text(), re.DOTALL)


async def test_the_readme_leads_to_a_live_alert(server, admin):
    def shell(commands):
        commands = commands.replace("http://127.0.0.1:8000", server.url)
        commands = re.sub(r"export .*\n", "", commands).replace(
            "curl", "exec curl -sS --noproxy '*'"
        )
        return asyncio.create_subprocess_exec(
            "sh", "-c", commands.replace("$TOKEN", admin.token), stdout=asyncio.subprocess.PIPE
        )

    subscribe, report, resolve = examples(ROOT / "README.md", "sh")
    subscriber = await shell(subscribe)
    try:
        await subscriber.stdout.readuntil(b'"events":[]')
        for commands, shown in (
            (report, b"Job load_orders failed: Disk full"),
            (resolve, b"RESOLVED"),
        ):
            await (await shell(commands)).communicate()
            await asyncio.wait_for(subscriber.stdout.readuntil(shown), 10)
    finally:
        subscriber.terminate()
        await subscriber.communicate()


@pytest.mark.parametrize(
    "page", [each for each in PAGES if examples(each, "graphql")], ids=lambda page: page.name
)
async def test_graphql_examples_run(admin, page):
    await admin.ingest(job("load"))
    for document in examples(page, "graphql"):
        if document.startswith("subscription"):
            async with admin.subscribe(document) as stream:
                assert await stream.next()
        else:
            assert not (await admin.query(document)).get("userErrors")


def _check_document(text):
    assert graphql.validate(SCHEMA._schema, graphql.parse(text)) == []


# A `gql` example needs another program in order to run.
@pytest.mark.parametrize(
    ("language", "check"),
    [
        ("gql", _check_document),
        ("yaml", yaml.safe_load),
        ("json", json.loads),
        ("python", ast.parse),
    ],
)
def test_the_other_examples_are_well_formed(language, check):
    found = [text for page in PAGES for text in examples(page, language)]
    assert found
    for text in found:
        check(text)


def _prose(page):
    return re.sub(r"```.*?```", "", page.read_text(), flags=re.DOTALL)


def _anchors(page):
    headings = re.findall(r"^#+ (.*)", _prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings}


def test_links_lead_somewhere_and_the_readme_leads_to_every_page():
    broken, in_readme = [], set()
    for page in PAGES:
        for path, anchor in re.findall(r"\]\(([^)#:]*)(?:#([^)]*))?\)", _prose(page)):
            target = (page.parent / path).resolve() if path else page
            if not target.exists() or (anchor and anchor not in _anchors(target)):
                broken.append(f"{page.name}: {path}#{anchor}")
            if page.name == "README.md":
                in_readme.add(target)
    assert broken == []
    assert set(PAGES) - in_readme == {ROOT / "README.md"}


def test_the_reference_matches_the_code():
    committed = {path: path.read_text() for path in reference.FOLDER.iterdir()}
    assert committed == reference.pages(), "Run: .venv/bin/python -m scripts.reference"


def test_the_files_that_contributors_are_sent_to_exist():
    named = re.findall(r"`(\w+/[\w./-]*)`", _prose(CONTRIBUTING))
    assert len(named) > 20
    assert [each for each in named if not (ROOT / each).exists()] == []


async def test_the_format_that_contributors_are_shown_opens_an_alert(server, admin):
    (source,), (body,) = examples(CONTRIBUTING, "python"), examples(CONTRIBUTING, "json")
    module = {}
    exec(source, module)
    session = Session(server.service.store, admin.token)
    receipt = await server.service.intake.ingest(session, module["parse"](body.encode()))
    assert [each.place for each in receipt.problems] == ["runs[1]"]
    assert [each["summary"] for each in await admin.alerts()] == ["Job backup failed."]
