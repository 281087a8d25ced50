import asyncio
import os
import pty
import signal
import sys
import time

import pytest

from tests.commands import finished, next_line, url_of

ALERT = "summary severity entity { oddrn } occurrences { nodes { description } }"


@pytest.fixture(autouse=True)
async def as_producer(admin, terminal):
    terminal.env["TOCSIN_TOKEN"] = (await admin.new_producer()).token


def shell(script, *options, name="backup"):
    return "push", "run", name, *options, "--", "sh", "-c", script


async def only_alert(admin):
    (alert,) = await admin.open_alerts(selection=ALERT)
    return alert


async def test_a_failure_opens_an_alert_and_the_next_success_resolves_it(admin, terminal):
    script = r"cat; printf 'Copying\n\033[31mDisk full\033[0m\n' >&2; exit 3"
    outcome = await finished(await terminal.start(*shell(script, "--severity=critical")), b"in")
    assert outcome == (3, "in", "Copying\n\x1b[31mDisk full\x1b[0m\n")
    alert = await only_alert(admin)
    assert alert["summary"] == "Job backup failed: Exit code 3: Disk full"
    assert (alert["severity"], alert["entity"]["oddrn"]) == ("CRITICAL", "//scripts/jobs/backup")
    assert alert["occurrences"]["nodes"][0]["description"].endswith("\n\nCopying\nDisk full")
    assert await terminal.run(*shell("true")) == (0, "", "")
    assert await admin.open_alerts() == []


async def test_the_job_is_named_under_its_source_or_by_a_whole_oddrn(admin, terminal):
    await terminal.run(*shell("exit 1", "--source=//cron/a", name="db/night copy"))
    await terminal.run(*shell("exit 1", name="//cron/b/load"))
    found = sorted(each["entity"]["oddrn"] for each in await admin.open_alerts())
    assert found == ["//cron/a/jobs/db%2Fnight copy", "//cron/b/load"]


async def test_arguments_are_not_sent_even_when_the_command_repeats_them(admin, terminal, relay):
    secrets = ("first-word", "--login=second-word", "-pthird-word")
    script = 'echo "Bad: $0 ${1#*=} ${2#-p} postgres://u:$KEY@db" >&2; exit 1'
    outcome = await terminal.run(*shell(script), *secrets, KEY="fourth-word")
    assert outcome.err.count("-word") == 4
    assert b"-word" not in relay.sent
    assert (await only_alert(admin))["summary"].endswith("Bad: *** *** *** postgres://u:***@db")


async def test_stderr_can_be_kept_back(admin, terminal):
    assert (await terminal.run(*shell("echo own >&2; exit 2", "--no-stderr"))).err == "own\n"
    assert (await only_alert(admin))["summary"] == "Job backup failed: Exit code 2."


async def test_much_stderr_passes_through_in_little_memory(admin, terminal):
    script = r"head -c 300000000 /dev/zero >&2; printf '\n\377 end\n' >&2; exit 1"
    measure = f"""
import resource, subprocess
p = subprocess.Popen({["tocsin", *shell(script)]}, stderr=subprocess.PIPE)
size = sum(map(len, iter(lambda: p.stderr.read(2**16), b"")))
p.wait()
print(size, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""
    size, peak = map(int, (await terminal.run("-c", measure, program="python")).out.split())
    assert size == 300_000_007
    assert peak * (1 if sys.platform == "darwin" else 1024) < 150_000_000
    alert = await only_alert(admin)
    assert alert["summary"].endswith("Exit code 1: \ufffd end")
    assert len(alert["occurrences"]["nodes"][0]["description"]) < 2_500


@pytest.mark.parametrize(("program", "code"), [("./missing", 127), ("./plain", 126)])
async def test_a_command_that_cannot_start_ends_as_in_a_shell(admin, terminal, program, code):
    (terminal.folder / "plain").touch()
    outcome = await terminal.run("push", "run", "backup", "--", program)
    assert outcome.code == code
    assert outcome.err.startswith(f"tocsin: Cannot run {program}: ")
    assert "The command could not start" in (await only_alert(admin))["summary"]


async def test_a_script_without_an_interpreter_line_runs_as_in_a_shell(terminal):
    (script := terminal.folder / "bare").write_text('echo "$1"; exit 9')
    script.chmod(0o755)
    assert await terminal.run("push", "run", "backup", "--", "./bare", "-x") == (9, "-x\n", "")


async def test_a_caller_that_ignores_its_children_still_gets_the_exit_code(terminal):
    script = "import os, signal, sys; signal.signal(signal.SIGCHLD, signal.SIG_IGN)\n"
    script += "os.execvp('tocsin', ['tocsin', *sys.argv[1:]])"
    assert (await terminal.run("-c", script, *shell("exit 3"), program="python")).code == 3


@pytest.mark.parametrize("name", ["TERM", "HUP", "INT", "USR1"])
async def test_a_signal_reaches_the_command(terminal, name):
    script = f"trap 'exit 7' {name}; echo ready; for n in $(seq 200); do sleep 0.1; done"
    process = await terminal.start(*shell(script))
    await next_line(process.stdout)
    process.send_signal(signal.Signals[f"SIG{name}"])
    assert await finished(process) == (7, "", "")


@pytest.mark.parametrize(
    ("name", "summaries"),
    [
        ("KILL", ["Job backup failed: Killed by SIGKILL."]),
        ("TERM", ["Job backup failed: Killed by SIGTERM."]),
        ("INT", []),
    ],
)
async def test_death_by_a_signal_is_reported_and_repeated(admin, terminal, name, summaries):
    assert await terminal.run(*shell(f"kill -{name} $$")) == (-signal.Signals[f"SIG{name}"], "", "")
    assert [each["summary"] for each in await admin.open_alerts()] == summaries


async def test_ctrl_c_reaches_the_command_once(terminal):
    counter = """
import os, select, signal, time
heard, told = os.pipe()
os.set_blocking(told, False)
signal.signal(signal.SIGINT, lambda *_: None)
signal.set_wakeup_fd(told)
os.kill(os.getppid(), signal.SIGSTOP)
print("ready", flush=True)
select.select([heard], [], [])
os.kill(os.getppid(), signal.SIGCONT)
time.sleep(0.5)
print(len(os.read(heard, 9)))
"""
    keyboard, device = pty.openpty()
    # The first terminal that a session's leader opens becomes its own.
    script = f'exec tocsin push run backup -- python -c "$0" <>{os.ttyname(device)}'
    try:
        process = await terminal.start("-c", script, counter, program="sh")
        await next_line(process.stdout)
        os.write(keyboard, b"\x03")
        assert await finished(process) == (0, "1\n", "")
    finally:
        os.close(keyboard)
        os.close(device)


async def test_a_signal_that_the_caller_ignores_stays_ignored(terminal):
    outcome = await terminal.run("tocsin", *shell("kill -HUP $$; echo alive"), program="nohup")
    assert (outcome.code, outcome.out) == (0, "alive\n")


async def test_what_the_command_leaves_running_is_not_awaited_and_can_still_write(admin, terminal):
    os.mkfifo(terminal.folder / "go")
    process = await terminal.start(*shell("(cat go >&2) & exit 4"))
    async with asyncio.timeout(20):
        while process.returncode is None:  # noqa: ASYNC110
            await asyncio.sleep(0.05)
    await asyncio.to_thread((terminal.folder / "go").write_text, "late")
    assert await finished(process) == (4, "", "late")


async def test_a_closed_stderr_costs_neither_the_run_nor_the_report(admin, terminal):
    script = "tocsin push run backup -- sh -c 'echo lost >&2; echo ran; exit 5' 2>&-"
    assert await terminal.run("-c", script, program="sh") == (5, "ran\n", "")
    assert (await only_alert(admin))["summary"].endswith("Exit code 5: lost")


async def test_the_outcome_passes_on_whatever_is_wrong_with_tocsin(admin, terminal, dead_port):
    limited = await admin.new_producer(dataSourceOddrns=["//other"])
    for name, env, said in (
        ("a", {"TOCSIN_TOKEN": ""}, "Set TOCSIN_TOKEN"),
        ("a", {"TOCSIN_TOKEN": "wrong"}, "token"),
        ("a", {"TOCSIN_TOKEN": limited.token}, "may not write"),
        ("a", {"TOCSIN_URL": "no address"}, "Cannot ask"),
        ("a", {"TOCSIN_URL": f"{admin.server.url}/elsewhere"}, "not as Tocsin does"),
        ("a", {"TOCSIN_URL": url_of(dead_port)}, "Tocsin did not answer"),
        (" ", {}, "NAME is blank"),
    ):
        outcome = await terminal.run(*shell("echo out; exit 3", "--wait=2", name=name), **env)
        assert (outcome.code, outcome.out, outcome.err.count("\n")) == (3, "out\n", 1)
        assert outcome.err.startswith("tocsin: The run was not reported.")
        assert said in outcome.err


async def test_a_server_that_hangs_costs_only_the_wait(terminal, dead_port):
    dead_port.listen()
    process = await terminal.start(*shell("echo out", "--wait=1"), TOCSIN_URL=url_of(dead_port))
    await next_line(process.stdout)
    ended_at = time.monotonic()
    outcome = await finished(process)
    assert (outcome.code, "not reported" in outcome.err) == (0, True)
    assert time.monotonic() - ended_at < 4


async def test_a_report_is_tried_again(admin, terminal, relay):
    relay.cut()
    process = await terminal.start(*shell("exit 1"))
    await relay.turned_away.wait()
    relay.is_cut = False
    assert await finished(process) == (1, "", "")
    assert await admin.open_on() == ["backup"]


async def test_a_signal_ends_the_wait_and_not_the_exit_code(terminal, relay):
    relay.cut()
    process = await terminal.start(*shell("exit 6", "--wait=100"))
    await relay.turned_away.wait()
    process.terminate()
    outcome = await finished(process)
    assert (outcome.code, "A signal ended the wait" in outcome.err) == (6, True)
