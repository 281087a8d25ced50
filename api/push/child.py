"""Runs a command as if nothing stood between it and its caller, but keeps the end of its stderr."""

import errno
import os
import resource
import select
import shutil
import signal
import subprocess
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple, NoReturn

_STDERR = 2
_KEPT_BYTES = 16 * 2**10
# No less than a pipe holds, so that one read empties it.
_READ_BYTES = 2**20
_POLL_SECONDS = 0.05
_FROM_KEYBOARD = (signal.SIGINT, signal.SIGQUIT)
_PASSED_ON = (*_FROM_KEYBOARD, signal.SIGTERM, signal.SIGHUP, signal.SIGUSR1, signal.SIGUSR2)


class Ending(NamedTuple):
    # The exit code, or minus the signal that ended it.
    code: int
    stderr: bytes = b""
    # Why it never ran.
    start_error: str | None = None


def write_stderr(data: bytes) -> None:
    """A closed or full stderr must not cost the command its run."""
    with suppress(OSError):
        while data:
            try:
                data = data[os.write(_STDERR, data) :]
            except BlockingIOError:
                select.select([], [_STDERR], [])


def _is_in_foreground() -> bool:
    try:
        with Path("/dev/tty").open("rb", buffering=0) as terminal:
            return os.tcgetpgrp(terminal.fileno()) == os.getpgrp()
    except OSError:
        return False


def _start(command: Sequence[str]) -> "subprocess.Popen[bytes]":
    try:
        return subprocess.Popen(command, stderr=subprocess.PIPE, close_fds=False)
    except OSError as error:
        if error.errno != errno.ENOEXEC:
            raise
    # A script without `#!` runs under a shell or cron, and so must here.
    script = ("/bin/sh", shutil.which(command[0]) or command[0], *command[1:])
    return subprocess.Popen(script, stderr=subprocess.PIPE, close_fds=False)


def _relay(process: "subprocess.Popen[bytes]", pipe: int) -> bytes:
    tail = b""
    while True:
        has_ended = process.poll() is not None
        if select.select([pipe], [], [], 0 if has_ended else _POLL_SECONDS)[0]:
            if not (chunk := os.read(pipe, _READ_BYTES)):
                return tail
            write_stderr(chunk)
            tail = (tail + chunk)[-_KEPT_BYTES:]
        if has_ended:
            # What it left running may hold the pipe, and would die of SIGPIPE without a reader.
            with suppress(OSError):
                moves = [(os.POSIX_SPAWN_DUP2, pipe, 0), (os.POSIX_SPAWN_DUP2, _STDERR, 1)]
                os.posix_spawn("/bin/cat", ["cat"], {}, file_actions=moves)
            return tail


class Child:
    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None
        self._early_signals: list[int] = []
        # Whether a signal came when there was no longer a command to take it.
        self.is_hurried = False

    def _pass_on(self, number: int, _: object) -> None:
        if self._process is None:
            self._early_signals.append(number)
        elif self._process.returncode is not None:
            self.is_hurried = True
        # A terminal has signalled the command itself, and many take a second Ctrl-C as "kill".
        elif not (number in _FROM_KEYBOARD and _is_in_foreground()):
            self._process.send_signal(number)

    def run(self, command: Sequence[str]) -> Ending:
        if sys.stderr is None:
            # It is closed, and the next pipe or socket would take its number.
            os.dup2(os.open(os.devnull, os.O_WRONLY), _STDERR)
        # While this is ignored, every exit code reads as 0.
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)
        for number in _PASSED_ON:
            # One that is ignored, as under nohup, is inherited only while it has no handler.
            if signal.getsignal(number) is not signal.SIG_IGN:
                signal.signal(number, self._pass_on)
        try:
            process = _start(command)
        except OSError as error:
            # A shell's codes.
            code = 127 if isinstance(error, FileNotFoundError) else 126
            return Ending(code, start_error=error.strerror)
        with process:
            self._process = process
            for early in self._early_signals:
                process.send_signal(early)
            assert process.stderr is not None
            tail = _relay(process, process.stderr.fileno())
            return Ending(process.wait(), tail)


def end_like(ending: Ending) -> NoReturn:
    """By the same signal too: a shell stops its loop only if a command died of Ctrl-C."""
    if ending.code < 0:
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        # SIGKILL's action cannot be set.
        with suppress(OSError):
            signal.signal(-ending.code, signal.SIG_DFL)
        signal.raise_signal(-ending.code)
    sys.exit(ending.code if ending.code >= 0 else 128 - ending.code)
