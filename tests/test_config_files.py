"""Reading configuration files as people save them, and as they get them wrong."""

import io
import json

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from api.config_files import commands
from api.config_files.reading import read_file
from api.config_files.tree import MAX_BYTES, Unreadable
from api.config_files.writing import write_file
from domain.config.entries import Config, DestinationEntry, OwnershipEntry, RuleEntry
from model.activity import RuleSource
from model.rules import Clause, Condition, ConditionKind
from tests.configuring import EXAMPLE, MAIL, applied, attempt, effects, exported, problems, section
from tests.odd import table

CLAUSE = "rules:\n  - name: r\n    source: ALERT\n    destinations: {user: a}\n    filters:\n"
LAUGHS = "x-0: &a0 [a, a, a, a, a, a, a, a, a, a]\n" + "".join(
    f"x-{n}: &a{n} [{f'*a{n - 1}, ' * 10}]\n" for n in range(1, 30)
)
AS_SAVED = {
    "bom and crlf": "\ufeff" + EXAMPLE.replace("\n", "\r\n"),
    "lower case": EXAMPLE.replace("FAIL", "fail").replace("TEST_CASE", "testCase"),
    "other keys": EXAMPLE.replace("isDefault: true", "is_default: Yes").replace("rules", "Rules"),
    "document marks": f"%YAML 1.1\n---\n{EXAMPLE}\n---\n# The end",
    "single values": EXAMPLE.replace("[gold]", "gold").replace("[CRITICAL]", "Critical"),
    "empty keys": EXAMPLE.replace("name: Audit", "name: Audit\n    owners:\n    escalation: ~"),
}
MISTAKES = {
    "indentation": (MAIL + "   isPaused: true\n", 4, "not valid YAML"),
    "a tab": (MAIL + "\tisPaused: true\n", 4, "not tabs"),
    "no colon": (MAIL + "    isPaused\n\n    owners: a\n", 4, "not valid YAML"),
    "an open quote": (MAIL + '    owners: "hush\n\n\n', 4, "not valid YAML"),
    "a variable in braces": ("channels:\n  - webhook: {url: ${A}}\n", 2, "in quotes"),
    "a control character": (MAIL + "# \x00\n", 4, "U+0000"),
    "an unknown alias": (MAIL + "    owners: *them\n", 4, "No anchor"),
    "an alias of itself": ("x-a: &a [*a]", 1, "No anchor"),
    "two documents": (MAIL + "---\nrules: []\n", 5, "second document"),
    "nothing": ("# To do\n", 1, "empty"),
    "no mapping": ("- a\n", 1, "Expected a mapping"),
    "a tag": (MAIL + "    owners: !env A\n", 4, "Tags"),
    "an unknown section": ("\nchanels: []\n", 2, "Did you mean channels?"),
    "no dash": ("channels:\n  name: a\n", 2, "is a list"),
    "a key twice": (MAIL + "    name: b\n", 4, "Line 2 has `name`"),
    "a key in two spellings": (MAIL + "    Name: b\n", 4, "twice"),
    "a missing key": ("ownership:\n  - entity: a\n", 2, "`owners` is missing"),
    "no kind": ("channels:\n  - name: a\n", 2, "exactly one of webhook, slackWebhook"),
    "a word for a number": (MAIL + "    downstreamDepth: two\n", 4, "whole number"),
    "a huge number": (MAIL + f"    downstreamDepth: {'9' * 5000}\n", 4, "whole number"),
    "not a number": ("suitePolicies: [{suite: a, allowedErrorPercent: nan}]", 1, "a number"),
    "a list for a value": (MAIL + "    isPaused: [true]\n", 4, "not a list"),
    "an unknown value": (MAIL + "    minimumSeverity: high\n", 4, "WARN, FAIL, CRITICAL"),
    "two conditions": (CLAUSE + "      - tagNames: a\n        ownerNames: b\n", 6, "exactly one"),
    "a variable for a name": (MAIL + "    owners: ${A}\n", 4, "no secret"),
    "a literal secret": ("channels:\n- name: a\n  teams:\n    url: https://hush\n", 4, "a secret"),
    "half a secret": ("channels:\n- name: a\n  teams:\n    url: hush/${A}\n", 4, "a secret"),
    "a secret for a mapping": ("channels:\n- name: a\n  teams: https://hush\n", 3, "a mapping"),
    "a secret for a key": ("channels:\n- name: a\n  teams: {url:https://hush}\n", 3, "this key"),
    "a list without brackets": (MAIL + "    owners: sales, bi\n", 4, "[a, b]"),
    "a list item out of line": (MAIL + "    owners:\n      - a\n       - b\n", 5, "Line up"),
    "curly quotes": (MAIL + "    owners: [“sales”]\n", 4, "curly"),
    "a cron with a star first": (CLAUSE + "    digest:\n      cron: */5 * * * *\n", 7, "Quote"),
    "a cron with a comma": (CLAUSE + "    digest: {cron: 0 9,17 * * *}\n", 6, "comma"),
    "a channel with a hash": (CLAUSE.replace("{user: a}", "\n      - channel: #data"), 5, "#"),
    "a no-break space": (MAIL + "    isPaused:\xa0true\n    owners: a\n", 4, "no-break"),
    "a code fence": (f"```yaml\n{MAIL}```\n", 1, "Markdown"),
    "deep nesting": ("\nrules: " + "[" * 30 + "]" * 30, 2, "nested more than 20"),
    "endless nesting": ("\nrules: " + "[" * 100_000, 2, "nest"),
    "aliases that multiply": (LAUGHS, 6, "500,000 values"),
    "a long text, often": (f"x-a: &a {'a' * 10**6}\nrules: [{'*a, ' * 99}]", 2, "500,000 values"),
}


def problems_in(text):
    try:
        return read_file(text).problems
    except Unreadable as unreadable:
        return [unreadable.problem]


@pytest.mark.parametrize("text", AS_SAVED.values(), ids=AS_SAVED)
def test_a_file_means_the_same_however_it_is_saved(text):
    file = read_file(text)
    assert (file.problems, file.config) == ([], read_file(EXAMPLE).config)


@pytest.mark.parametrize(("text", "line", "words"), MISTAKES.values(), ids=MISTAKES)
def test_a_mistake_is_one_problem_on_its_line(text, line, words):
    (problem,) = problems_in(text)
    assert problem.line == line
    assert words in problem.message
    assert "hush" not in problem.message


@given(st.text(st.characters(exclude_categories=["Cs"])).map(str.strip).filter(bool))
@example("“sales”")
@example("Smith, Jo")
def test_any_name_is_read_as_it_was_written(name):
    clause = Clause(Condition(ConditionKind.TAG_NAMES, (name,)))
    to = (DestinationEntry(channel=name),)
    rule = RuleEntry(name=name, source=RuleSource.TABLE, filters=(clause,), destinations=to)
    config = Config({}, {0: rule}, {}, {0: OwnershipEntry(name, (name,))})
    assert read_file(write_file(config).decode()).config == config


@given(st.integers(0, len(EXAMPLE)), st.integers(0, 30), st.text(":-[]{}*&!?#'\"|>%~, \n\ta1"))
def test_a_damaged_file_has_problems_only_on_lines_that_it_has(place, length, noise):
    text = EXAMPLE[:place] + noise + EXAMPLE[place + length :]
    assert all(0 < each.line <= text.count("\n") + 1 for each in problems_in(text))


def test_the_command_sends_only_the_variables_that_channels_refer_to(monkeypatch):
    for name in ("AUDIT_URL", "OLD_URL", "ELSEWHERE"):
        monkeypatch.setenv(name, name.lower())
    text = f"# url: ${{OLD_URL}}\nx-a: ${{ELSEWHERE}}\n{EXAMPLE}"
    assert commands._read(io.BytesIO(text.encode()), "a")[1] == {"AUDIT_URL": "audit_url"}


async def test_names_that_look_like_other_things_stay_text(admin):
    names = ["no", "on", "1.10", "2027-01-01", "null", "010", "1e3", "12:30"]
    entries = (MAIL.partition("\n")[2].replace(": mail", f": {name}") for name in names)
    owners = f"ownership: [{{entity: //a/b, owners: [{', '.join(names)}]}}]"
    await effects(admin, "channels:\n" + "".join(entries) + owners)
    assert [each["name"] for each in await section(admin, "channels")] == sorted(names)
    assert (await section(admin, "ownership"))[0]["owners"] == names
    assert await effects(admin, await exported(admin)) == {"unchanged": len(names) + 1}


def test_quotes_or_a_dash_keep_a_name_with_a_comma_whole():
    for written in ('"Smith, Jo"', "\n      - Smith, Jo"):
        assert read_file(f"{MAIL}    owners: {written}").config.channels[0].owners == ("Smith, Jo",)


async def test_a_name_that_matches_nothing_gets_a_note_on_its_line(admin):
    await admin.ingest(table("t", owner="sales"))
    filters = "      - ownerNames: [sales, Sales, bi]\n      - entityNames: shop.*\n"
    file = (
        CLAUSE.replace("user: a", "user: admin") + filters + "ownership: [{entity: t, owners: bi}]"
    )
    notes = (await applied(admin, file, dryRun=True))["notes"]
    assert [(each["line"], each["message"]) for each in notes] == [
        (6, "No owner is named 'Sales' yet. Did you mean 'sales'?"),
        (
            7,
            "Names take no wildcards, so 'shop.*' matches only itself. "
            "A name covers all beneath it.",
        ),
    ]


async def test_an_owner_that_differs_from_another_only_in_case_gets_a_note(admin):
    await admin.ingest(table("t", owner="sales"))
    (note,) = (await applied(admin, "ownership: [{entity: t, owners: [Sales, bi]}]"))["notes"]
    assert note["message"] == "The owner 'Sales' is new, and not the same as 'sales'."


async def test_the_server_refuses_what_it_cannot_read(admin):
    assert "not valid YAML" in (await problems(admin, "rules:\n  - [a\n"))[2]
    assert (await attempt(admin, "#" * (MAX_BYTES + 1))).status_code == 413
    for body in (MAIL, b'{"file": "\xff"}', json.dumps({"file": "\ud800"})):
        assert (await admin.post("/import/config", content=body)).status_code == 400
