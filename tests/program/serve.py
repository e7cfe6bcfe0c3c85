"""The server, as a client that speaks the protocol badly, or leaves, meets it. clients.py has the real clients."""
import signal
import socket
import stat
import struct
import time
from typing import Any
from urllib.parse import unquote

from harness import PROGRAM, ProgramTest

OK = b"\x01ok\0" + struct.pack("<d", 1)
ENDLESS = {"mapReduce": "c", "map": "for (;;);", "reduce": "() => 0", "out": "out"}


def encode(document: dict[str, Any]) -> bytes:
    fields = b""
    for name, value in document.items():
        if isinstance(value, str):
            kind, payload = 2, struct.pack("<i", len(value) + 1) + value.encode() + b"\0"
        elif isinstance(value, int):
            kind, payload = 16, struct.pack("<i", value)
        elif isinstance(value, list):
            kind, payload = 4, encode({str(index): item for index, item in enumerate(value)})
        else:
            kind, payload = 3, encode(value)
        fields += bytes([kind]) + name.encode() + b"\0" + payload
    return struct.pack("<i", len(fields) + 5) + fields + b"\0"


def frame(body: bytes, operation: int = 2013) -> bytes:
    return struct.pack("<4i", 16 + len(body), 7, 0, operation) + body


def message(command: dict[str, Any], flags: int = 0) -> bytes:
    return frame(struct.pack("<IB", flags, 0) + encode({**command, "$db": "test"}))


def ask(client: socket.socket, request: bytes) -> bytes:
    """The reply, or nothing if the server has closed the connection."""
    client.sendall(request)
    size = client.recv(4, socket.MSG_WAITALL)
    with client.makefile("rb") as stream:
        return size and stream.read(int.from_bytes(size, "little") - 4)


class Serve(ProgramTest):
    def start(self, *under: str) -> None:
        self.server, uri = self.serve(under=under)
        self.path = unquote(uri.removeprefix("mongodb://"))

    def connect(self) -> socket.socket:
        client = self.enterContext(socket.socket(socket.AF_UNIX))
        client.settimeout(60)
        client.connect(self.path)
        return client

    def test_the_socket_is_private_and_a_stale_one_is_replaced(self) -> None:
        for _ in range(2):
            self.start()
            self.assertEqual(stat.S_IMODE((self.folder / "store/docfold.sock").stat().st_mode), 0o600)
            self.assertIn(OK, ask(self.connect(), message({"ping": 1})))
            self.assertIn("in use", self.complaint(PROGRAM, "serve", "--dbpath", "other", "--socket", self.path))
            self.server.kill()
            self.server.wait()

    def test_a_port_is_on_loopback_alone_and_comes_with_a_warning(self) -> None:
        _, uri = self.serve("--port", "0")
        port = int(uri.removeprefix("mongodb://127.0.0.1:"))
        with open("/proc/net/tcp") as table:
            listening = [row.split()[1] for row in table if f":{port:04X} 00000000" in row]
            self.assertEqual(listening, [f"0100007F:{port:04X}"])
        self.assertIn("any user of this machine", (self.folder / "server.log").read_text())

    def test_bad_messages_cost_at_most_their_connection(self) -> None:
        self.start()
        bystander = self.connect()
        ping = message({"ping": 1})
        self.connect().sendall(struct.pack("<4i", 47_000_000, 1, 0, 2013) + b"half")
        self.connect().sendall(ping[:9])
        for unreadable in (struct.pack("<4i", size, 1, 0, 2013) for size in (48_000_001, 15, -1)):
            self.assertEqual(ask(self.connect(), unreadable), b"")
        self.assertEqual(ask(self.connect(), frame(bytes(20), operation=2002)), b"")
        for request, complaint in (
            (frame(b""), b"ProtocolError"),
            (message({"ping": 1}, flags=4), b"unknown flag"),
            (frame(ping[16:-1] + b"\1"), b"InvalidBSON"),
            (frame(ping[16:] + b"\1\xff\xff\xff\x7f"), b"runs past its end"),
            (message({"replSetGetStatus": 1}), b"CommandNotFound"),
        ):
            self.assertIn(complaint, ask(bystander, request))
        self.assertIn(OK, ask(bystander, ping))

    def test_a_legacy_read_fails_and_does_not_pass_for_a_result(self) -> None:
        self.start()
        client = self.connect()
        for operation, rest in ((2004, bytes(8) + encode({})), (2005, bytes(12))):
            reply = ask(client, frame(bytes(4) + b"test.c\0" + rest, operation))
            self.assertEqual(struct.unpack_from("<2i", reply, 8), (1, 2), "an OP_REPLY with QueryFailure")
            self.assertRegex(reply, rb"(?s)\$err\0.*cannot read a collection")

    def test_writes_that_want_no_reply_outlive_their_client(self) -> None:
        self.start()
        with self.connect() as hasty:
            hasty.sendall(message({"insert": "c", "documents": [{"a": "x" * 999}]}, flags=2) * 500)
        client = self.connect()
        self.wait_until(lambda: b"\x10n\0" + struct.pack("<i", 500) in ask(client, message({"count": "c"})))

    def test_a_job_blocks_nobody_and_ends_with_its_client(self) -> None:
        self.start()
        client = self.connect()
        ask(client, message({"insert": "c", "documents": [{}]}))
        # This job runs while it holds the lock of its collection, so the last write shows that it has ended.
        with self.connect() as leaver:
            filter_ = {"$where": "function () { print('started'); for (;;); }"}
            leaver.sendall(message({"delete": "c", "deletes": [{"q": filter_, "limit": 1}]}))
            self.wait_until(lambda: "started" in (self.folder / "server.log").read_text())
            self.assertIn(OK, ask(client, message({"insert": "other", "documents": [{}]})))
            self.assertIn(b"MaxTimeMSExpired", ask(client, message({**ENDLESS, "maxTimeMS": 20})))
        self.assertIn(OK, ask(client, message({"insert": "c", "documents": [{}]})))

    def test_a_transaction_ends_with_its_client(self) -> None:
        self.start()
        transaction = {"lsid": {"id": 1}, "txnNumber": 1, "autocommit": 0, "startTransaction": 1}
        with self.connect() as leaver:
            self.assertIn(OK, ask(leaver, message({"insert": "c", "documents": [{"_id": 1}], **transaction})))
        self.assertNotIn(b"E11000", ask(self.connect(), message({"insert": "c", "documents": [{"_id": 1}]})))

    def test_a_commit_that_is_sent_again_never_asks_for_the_transaction_again(self) -> None:
        self.start()
        transaction = {"lsid": {"id": 1}, "txnNumber": 1, "autocommit": 0}
        commit = message({"commitTransaction": 1, **transaction})
        with self.connect() as deaf:
            ask(deaf, message({"insert": "c", "documents": [{}], "startTransaction": 1, **transaction}))
            deaf.sendall(commit)
            deaf.recv(1)
        self.assertIn(OK, ask(self.connect(), commit))
        self.server.kill()
        self.server.wait()
        self.start()
        reply = ask(self.connect(), commit)
        self.assertIn(b"may or may not have been committed", reply)
        self.assertNotIn(b"Transient", reply)

    def test_idle_clients_leave_the_store_its_descriptors(self) -> None:
        self.start("prlimit", "--nofile=64")
        client = self.connect()
        for _ in range(80):
            self.connect()
        self.wait_until(lambda: "refused a connection" in (self.folder / "server.log").read_text())
        # Enough to fill a log, so that the store has to open files.
        for _ in range(40):
            self.assertIn(OK, ask(client, message({"insert": "c", "documents": [{"text": "x" * (1 << 20)}]})))

    def test_sigterm_stops_a_job_and_closes_the_store(self) -> None:
        self.start()
        client = self.connect()
        ask(client, message({"insert": "c", "documents": [{}] * 200}))
        ask(client, message({"find": "c"}))
        client.sendall(message(ENDLESS))
        time.sleep(0.1)
        self.server.send_signal(signal.SIGTERM)
        self.assertEqual(self.server.wait(60), 0)
        self.assertFalse((self.folder / "store/docfold.sock").exists())
        self.assertEqual(self.evaluate("print(db.c.count(), db.getCollectionNames())"), "200 c")
