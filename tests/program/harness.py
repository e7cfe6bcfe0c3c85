"""Runs the program as a user would, in a folder of its own."""
import os
import subprocess
import tempfile
import time
import unittest
from pathlib import Path
from typing import Callable, Optional, Sequence, Union

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("BUILD_ROOT", ROOT / "build"))
PROGRAM = BUILD / "shell" / "docfold"
Word = Union[str, Path]


class ProgramTest(unittest.TestCase):
    maxDiff = None

    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.environment = {**os.environ, "TZ": "UTC", "HOME": str(self.folder),
                            "PATH": f"{PROGRAM.parent}:{os.environ['PATH']}"}

    def attempt(self, command: Sequence[Word], stdin: bytes = b"",
                cwd: Optional[Path] = None) -> subprocess.CompletedProcess[bytes]:
        return subprocess.run(command, input=stdin, capture_output=True, cwd=cwd or self.folder, env=self.environment,
                              timeout=900, check=False)

    def output(self, *command: Word, stdin: bytes = b"", cwd: Optional[Path] = None) -> str:
        """What a command that must succeed prints."""
        finished = self.attempt(command, stdin, cwd)
        self.assertEqual(finished.returncode, 0, (finished.stdout + finished.stderr).decode()[-3000:])
        return finished.stdout.decode()

    def complaint(self, *command: Word, stdin: bytes = b"") -> str:
        """What a command that must fail, without crashing, says."""
        finished = self.attempt(command, stdin)
        self.assertIn(finished.returncode, (1, 2), finished.stderr.decode())
        return finished.stderr.decode()

    def with_own_mounts(self, script: str) -> str:
        """What a script prints. Its mounts end with it, and where it may not mount, the test is skipped."""
        unshare = ["unshare", "--map-root-user", "--mount"]
        if self.attempt([*unshare, "mount", "-t", "tmpfs", "tmpfs", self.folder]).returncode != 0:
            self.skipTest("this system does not let a user mount a file system")
        return self.output(*unshare, "bash", "-e", "-o", "pipefail", "-c", script)

    def serve(self, *flags: str, store: str = "store", under: Sequence[str] = ()) -> tuple[subprocess.Popen[str], str]:
        """A server that lasts until the test ends, and its URI. What it logs goes to server.log."""
        command = [*under, str(PROGRAM), "serve", "--dbpath", store, *flags]
        with (self.folder / "server.log").open("a") as log:
            server = self.enterContext(subprocess.Popen(command, text=True, stdout=subprocess.PIPE, stderr=log,
                                                        cwd=self.folder, env=self.environment))
        self.addCleanup(server.kill)
        assert server.stdout
        return server, server.stdout.readline().strip()

    def contents(self, folder: str) -> dict[Path, Optional[bytes]]:
        """Everything under the folder, with the bytes of each file."""
        return {path: path.read_bytes() if path.is_file() else None for path in (self.folder / folder).rglob("*")}

    def open_to_others(self, folder: str) -> list[Path]:
        """What under the folder gives any permission to anyone but its owner."""
        return [path for path in self.contents(folder) if path.stat().st_mode & 0o077]

    def wait_until(self, holds: Callable[[], bool]) -> None:
        deadline = time.monotonic() + 60
        while not holds():
            self.assertLess(time.monotonic(), deadline)
            time.sleep(0.01)

    def evaluate(self, code: str, store: str = "store") -> str:
        return self.output(PROGRAM, "--dbpath", store, "--eval", code).strip()
