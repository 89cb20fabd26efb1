"""Long-running `idadmin` commands, as a test sees them."""

import os
import re
import signal
import subprocess
import time
from contextlib import suppress

import requests

PATIENCE = 180  # Seconds. Only a failing test waits this long.


def eventually(look):
    """The first true value that `look` gives."""
    deadline = time.monotonic() + PATIENCE
    while not (found := look()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)
    return found


def _as_in_a_terminal():
    """Under nohup or in a background job, the tests inherit these signals as ignored."""
    for number in (signal.SIGHUP, signal.SIGINT):
        signal.signal(number, signal.SIG_DFL)


class Running:
    """A command in a process group of its own, as a shell would start it."""

    def __init__(self, command, env, folder):
        folder.mkdir()
        self._files = folder / "stdout", folder / "stderr"
        with self._files[0].open("w") as stdout, self._files[1].open("w") as stderr:
            self.process = subprocess.Popen(
                command,
                env=env,
                cwd=folder,
                stdout=stdout,
                stderr=stderr,
                start_new_session=True,
                preexec_fn=_as_in_a_terminal,
            )

    @property
    def stdout(self):
        return self._files[0].read_text()

    @property
    def stderr(self):
        return self._files[1].read_text()

    def awaits(self, pattern):
        def look():
            assert self.process.poll() is None, self.stderr
            return re.search(pattern, self.stdout + self.stderr)

        return eventually(look)

    @property
    def link(self):
        return self.awaits(r"(http\S+/login/link/\w+)\n")[1]

    @property
    def address(self):
        return self.awaits(r"(http://[\w.]+:\d+)")[1]

    def signed_in(self):
        """An HTTP client that has opened the printed link."""
        session = requests.Session()
        session.headers["Connection"] = "close"
        assert session.get(self.link).url == f"{self.address}/"
        return session

    def stop(self, number=signal.SIGTERM):
        """Ctrl-C reaches the whole group; any other signal, only the process. Returns the exit status."""
        (os.killpg if number == signal.SIGINT else os.kill)(self.process.pid, number)
        return self.process.wait(PATIENCE)

    def close(self):
        if self.process.poll() is None:
            self.stop()
        with suppress(ProcessLookupError):
            os.killpg(self.process.pid, signal.SIGKILL)
