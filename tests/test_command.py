"""The installed command, as a process with a Postgres of its own."""

import shutil
import signal
import socket
import subprocess
import sys

import asyncpg
import httpx

from persistence.embedded import binaries
from persistence.embedded.server import embedded_postgres
from tests.installation import PROGRAMS, ROOT, wait_until


def test_shows_its_token_once_stops_with_its_database_and_keeps_its_data(tocsin):
    first = tocsin.start_first_time()
    tocsin.fail("load")
    first.terminate()
    assert (first.wait(), tocsin.pid_file.exists()) == (0, False)

    second = tocsin.serve()
    assert tocsin.alert_count() == 1
    tocsin.token = tocsin.run("token").stdout.strip()
    assert tocsin.alert_count() == 1
    second.send_signal(signal.SIGINT)
    rest = second.stdout.read()
    assert ("/welcome#" in rest, "tocsin_" in rest, second.wait()) == (True, False, 0)


def test_comes_back_after_kill_9_of_itself_its_database_or_both(tocsin):
    process = tocsin.start_first_time()
    tocsin.fail("a")
    process.kill()
    if sys.platform == "linux":
        wait_until(lambda: not tocsin.pid_file.exists())

    process = tocsin.serve()
    tocsin.fail("b")
    tocsin.kill_postgres()
    tocsin.fail("c")
    tocsin.fail("d")

    tocsin.kill_postgres()
    process.kill()
    tocsin.serve()
    assert tocsin.alert_count() == 4


def test_a_start_that_cannot_work_says_why(tocsin):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        outcome = tocsin.run("serve", TOCSIN_PORT=str(taken.getsockname()[1]))
    assert (outcome.returncode, "TOCSIN_PORT" in outcome.stderr, tocsin.data.exists()) == (
        1,
        True,
        False,
    )
    nowhere = f"postgresql://me:hunter2@/tocsin?host={tocsin.folder}"
    outcome = tocsin.run("serve", TOCSIN_DATABASE_URL=nowhere)
    assert outcome.stderr.startswith("Cannot use the database")
    assert "hunter2" not in outcome.stderr


async def test_installs_postgres_where_there_is_none_and_the_folder_keeps_to_it(
    tmp_path, monkeypatch
):
    with monkeypatch.context() as bare_machine:
        bare_machine.setattr(binaries, "on_this_machine", lambda major: None)
        async with embedded_postgres(tmp_path):
            pass
    async with embedded_postgres(tmp_path) as dsn:
        connection = await asyncpg.connect(dsn)
        assert connection.get_server_version().major == binaries.INSTALLED_MAJOR
        await connection.close()


def test_a_wheel_works_outside_the_checkout(tocsin):
    uv, venv = shutil.which("uv", path=PROGRAMS), tocsin.folder / "venv"
    subprocess.run(
        [uv, "build", "--quiet", "--wheel", "--out-dir", tocsin.folder, ROOT], check=True
    )
    subprocess.run([uv, "venv", "--quiet", "--python", sys.executable, venv], check=True)
    pins, wheel = ROOT / "requirements" / "run.txt", next(tocsin.folder.glob("*.whl"))
    subprocess.run(
        [uv, "pip", "install", "--quiet", "--python", venv, "-c", pins, wheel], check=True
    )
    tocsin.program = venv / "bin" / "tocsin"
    tocsin.start_first_time()
    tocsin.fail("load")
    assert tocsin.alert_count() == 1
    assert "/assets/index-" in httpx.get(tocsin.url, trust_env=False).text


def test_a_stop_ends_event_streams_cleanly_and_without_completing_them(tocsin, capfd):
    process = tocsin.start_first_time()
    with httpx.stream(
        "POST",
        f"{tocsin.url}/graphql",
        json={"query": "subscription { alertEvents { cursor } }"},
        headers={"Authorization": f"Bearer {tocsin.token}", "Accept": "text/event-stream"},
        trust_env=False,
        timeout=30,
    ) as reply:
        process.terminate()
        assert b"complete" not in reply.read()
    assert process.wait() == 0
    assert "ERROR" not in capfd.readouterr().err
