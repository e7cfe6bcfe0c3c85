"""Queries beside real MongoDB 8, which its old shell can still drive. `./dev peers` installs both, and runs this."""
import re
import socket
import subprocess

from clients import PEERS
from harness import PROGRAM, ROOT, ProgramTest

SHELL = PEERS / "mongo42/bin/mongo"


class BesideMongoDB(ProgramTest):
    def start_mongod(self, release: str) -> str:
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
        (self.folder / "mongod").mkdir()
        server = self.enterContext(subprocess.Popen(
            [PEERS / release / "bin/mongod", "--dbpath", self.folder / "mongod", "--bind_ip", "127.0.0.1",
             "--port", str(port), "--nounixsocket"], stdout=subprocess.DEVNULL))
        self.addCleanup(server.kill)
        uri = f"mongodb://127.0.0.1:{port}"
        self.wait_until(lambda: self.attempt([SHELL, uri, "--eval", "1"]).returncode == 0)
        return uri


class Reference(BesideMongoDB):
    def test_the_recorded_outputs_are_mongodbs(self) -> None:
        uri = self.start_mongod("mongo8")
        cases = sorted((ROOT / "tests/cases").glob("query-*.js"))
        self.assertTrue(cases)
        for number, case in enumerate(cases):
            with self.subTest(case.name):
                self.assertEqual(self.output(SHELL, "--quiet", f"{uri}/case{number}", case),
                                 case.with_suffix(".out").read_text())

    def test_random_queries(self) -> None:
        script = ("--eval", "var transcript = true", ROOT / "tests/scripts/random_queries.js")
        printed = (self.output(PROGRAM, *script), self.output(SHELL, "--quiet", self.start_mongod("mongo8"), *script))
        ours, theirs = (re.sub(r"error \d+", "error", each).splitlines() for each in printed)
        self.assertGreater(len(ours), 5000)
        self.assertEqual(len(ours), len(theirs))
        for query, our, their in zip(ours[::2], ours[1::2], theirs[1::2]):
            # MongoDB counts arithmetic that leaves NaN as it was among its changes.
            if not (re.search(r"\$(inc|mul).*NaN", query) and our == their.replace("[ 1,", "[ 0,", 1)):
                self.assertEqual(our, their, query)
