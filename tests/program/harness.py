"""Runs the program as a user would, in a folder of its own."""
import os
import subprocess
import tempfile
import unittest
from pathlib import Path
from typing import Optional, Sequence, Union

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

    def evaluate(self, code: str, store: str = "store") -> str:
        return self.output(PROGRAM, "--dbpath", store, "--eval", code).strip()
