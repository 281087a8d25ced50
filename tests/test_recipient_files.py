"""Importing and exporting recipients, by HTTP and by command."""

import asyncio
import io
import os
import sys
import zipfile
from pathlib import Path

import pytest
from openpyxl import Workbook, load_workbook

from tests.harness import Caller
from tests.odd import SOURCE, job, table
from tests.recipient_rows import config_of, row, rows_of, set_rows, stored_channel

HEADER = "Entity,Type,Recipient,Scopes,Minimum drop\n"
CLEAN = (
    f"{HEADER}{SOURCE}/t,user,Zoë,FAILURE QUALITY,2.5\n{SOURCE}/t,email,ops@example.com,CHANGE,\n"
)
IMPORTED = {"Zoë": ("FAILURE", "QUALITY", 2.5), "ops@example.com": ("CHANGE", None)}


def workbook(*sheets):
    book = Workbook()
    for rows in sheets:
        sheet = book.create_sheet()
        for cells in rows:
            sheet.append(cells)
        for (cell,) in sheet["E1:E9"]:
            cell.number_format = "0.0%"
    book.save(file := io.BytesIO())
    return file.getvalue()


def zipped(name, content):
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(name, content)
    return file.getvalue()


async def upload(caller, content, **parameters):
    return await caller.post("/import/recipients", content=content, params=parameters)


async def effects(caller, content, **parameters):
    reply = await upload(caller, content, **parameters)
    assert reply.status_code == 200, reply.text
    return {name: n for name, n in reply.json().items() if n and name != "isDryRun"}


async def problems(caller, content):
    reply = await upload(caller, content)
    return {each["row"]: each["message"] for each in reply.json()["problems"]}


@pytest.fixture
async def zoe(admin):
    await admin.ingest(table("t"), job("j"))
    return await admin.new_user("Zoë", "VIEWER")


AS_SAVED = {
    "clean": CLEAN.encode(),
    "bom and crlf": CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
    "a combining accent": CLEAN.replace("ë", "e\u0308").encode(),
    "utf-16 and tabs": CLEAN.replace(",", "\t").encode("utf-16"),
    "title, semicolons, case, order": (
        "Recipients, by entity;;\n\nminimum_drop ;SCOPES;Note;recipient;type;ENTITY\n"
        "2,5 %;quality, Failure;x;ZOË;User;T\n;;;;;\n;change;;Ops@Example.com;EMAIL; t \n\n"
    ).encode(),
    "xlsx with a percentage": workbook(
        [["Notes"]],
        [
            ["Recipients"],
            [],
            HEADER.strip().split(","),
            ["t", "user", "Zoë", "FAILURE\nQUALITY", 0.025],
            ["t", "email", "ops@example.com", "CHANGE"],
        ],
    ),
}


@pytest.mark.parametrize("form", AS_SAVED)
async def test_files_as_people_save_them_give_the_same_result(admin, zoe, form):
    assert await effects(admin, AS_SAVED[form]) == {"added": 2}
    assert await rows_of(admin, "t") == IMPORTED


async def test_a_dry_run_tells_what_the_import_then_does(admin, zoe):
    await set_rows(admin, "t", *(row("CHANGE", email=f"{n}@example.com") for n in "abcd"))
    before = await config_of(admin, "t")
    content = HEADER + "".join(
        f"t,email,{name}@example.com,{scopes},\n"
        for name, scopes in {"a": "CHANGE", "b": "FAILURE", "c": "", "e": "CHANGE"}.items()
    )
    expected = {"added": 1, "changed": 1, "unchanged": 1, "removed": 1}
    assert await effects(admin, content, dryRun="true") == expected
    assert (await upload(admin, content, dryrun="true")).status_code == 400
    assert await config_of(admin, "t") == before
    assert await effects(admin, content) == expected
    assert [name[0] for name in await rows_of(admin, "t")] == ["a", "b", "d", "e"]


async def test_every_bad_row_is_numbered_and_nothing_is_saved(admin, zoe):
    await admin.ingest(table("a/twin"), table("b/twin"))
    causes = {
        "nowhere,user,Zoë,FAILURE,": "no entity 'nowhere'",
        "twin,user,Zoë,FAILURE,": "Give its ODDRN",
        "t,user,nobody,FAILURE,": "no user 'nobody'",
        "t,team,x,FAILURE,": "Type is 'team'",
        "t,user,Zoë,FAILED,": "'FAILED' is not one of the scopes",
        "t,email,a@example.com,QUALITY,nan": "Minimum drop is 'nan'",
        "t,email,b@example.com,QUALITY,-1": "from 0 to 100",
        "t,email,c@example.com,QUALITY,2,5": "'5' lies beyond the last column",
        "j,user,Zoë,QUALITY,": "does not offer QUALITY",
        "t,email,OK@example.com,CHANGE,": "twice",
        't,email,d@example.com,CHANGE,,"open': "never closed",
    }
    top = f'"A title\non two lines"\n\n{HEADER}t,email,ok@example.com,CHANGE,\n'
    found = await problems(admin, top + "\n".join(causes))
    assert list(found) == list(range(5, 16))
    for message, cause in zip(found.values(), causes.values(), strict=True):
        assert cause in message
    for one_bad_row in ("t,team,x,FAILURE,", "t,user,nobody,FAILURE,"):
        assert list(await problems(admin, top + one_bad_row)) == [5]
    assert await rows_of(admin, "t") == {}


UNREADABLE = {
    "no header row": b"",
    "row 1 lacks: Minimum drop": CLEAN.replace("Minimum", "Min").encode(),
    "Scopes twice": b"Scopes," + CLEAN.encode(),
    "CSV UTF-8": CLEAN.encode("cp1252"),
    "not an xlsx workbook": zipped("content.xml", "<a/>"),
    "More than one sheet": workbook(*[[HEADER.strip().split(",")]] * 2),
    "MB unpacked": zipped("xl/sharedStrings.xml", b" " * 41 * 2**20),
    "over 50,000 recipients": (HEADER + "t,user,x,,\n" * 50_001).encode(),
}


async def test_a_file_that_cannot_be_read_is_refused_with_the_cause(admin):
    for cause, content in UNREADABLE.items():
        reply = await upload(admin, content)
        assert (reply.is_client_error, cause in reply.json()["message"]) == (True, True), cause


@pytest.mark.parametrize("extension", ["csv", "xlsx"])
async def test_an_export_holds_no_formula_and_imports_as_no_change(server, admin, extension):
    await admin.ingest(table("=1+1"))
    await set_rows(
        admin,
        "=1+1",
        row("QUALITY", "CHANGE", drop=0.00001, userId=(await admin.new_user("=cmd()")).user_id),
        row("FAILURE", userId=(await admin.new_user("'=cmd()")).user_id),
        row("FAILURE", email="+ops@example.com"),
        row("FAILURE", channelId=await stored_channel(server, '@here; "a", b')),
    )
    content = (await admin.get(f"/export/recipients.{extension}")).content
    if extension == "csv":
        assert f"'=1+1,{SOURCE}/=1+1,user,'=cmd(),CHANGE QUALITY,1e-05" in content.decode()
    else:
        cells = [cell for cells in load_workbook(io.BytesIO(content)).active for cell in cells]
        assert {cell.data_type for cell in cells} == {"s", "n"}
    assert await effects(admin, content) == {"unchanged": 4}
    assert (await config_of(admin, "=1+1"))["version"] == 1


async def test_files_follow_the_permissions_of_the_mutation(server, admin, zoe):
    await admin.restrict("//secret")
    await admin.ingest(table("//secret/pay"), source="//secret")
    await effects(admin, CLEAN + "pay,email,boss@example.com,FAILURE,")
    editor = await admin.new_user("ed")
    for caller, count in ((admin, 3), (editor, 2), (zoe, 1)):
        exported = (await caller.get("/export/recipients.csv")).content
        assert await effects(caller, exported) == {"unchanged": count}
    assert (await upload(zoe, CLEAN)).status_code == 403
    assert await problems(editor, f"{HEADER}pay,user,ed,FAILURE,\n//secret/pay,user,ed,,") == {
        2: "There is no entity 'pay'.",
        3: "There is no entity '//secret/pay'.",
    }
    for caller, status in ((Caller(server, None), 401), (await admin.new_producer(), 403)):
        assert (await upload(caller, CLEAN)).status_code == status
        assert (await caller.get("/export/recipients.csv")).status_code == status


async def test_the_commands_import_export_and_report_rows(server, admin, zoe, tmp_path):
    async def tocsin(*arguments):
        process = await asyncio.create_subprocess_exec(
            *(Path(sys.executable).with_name("tocsin"), "recipients", *arguments),
            cwd=tmp_path,
            env={
                **os.environ,
                "TOCSIN_URL": server.url,
                "TOCSIN_TOKEN": admin.token,
                "no_proxy": "*",
            },
            stdout=asyncio.subprocess.PIPE,
            stderr=asyncio.subprocess.STDOUT,
        )
        output, _ = await process.communicate()
        return process.returncode, output.decode().strip()

    (tmp_path / "good.csv").write_bytes(CLEAN.encode())
    (tmp_path / "bad.csv").write_bytes(f"{CLEAN}t,user,nobody,CHANGE,".encode())
    added = "2 added, 0 changed, 0 unchanged, 0 removed."
    assert await tocsin("import", "good.csv", "--dry-run") == (
        0,
        f"Dry run, nothing saved: {added}",
    )
    assert await tocsin("import", "bad.csv") == (
        1,
        "Row 4: There is no user 'nobody'.\nNothing was imported: the file has 1 problem.",
    )
    assert await tocsin("import", "good.csv") == (0, added)
    assert await tocsin("export", "out.xlsx") == (0, "")
    assert "2 unchanged" in (await tocsin("import", "out.xlsx"))[1]
    assert "user,Zoë,FAILURE QUALITY,2.5" in (await tocsin("export"))[1]
