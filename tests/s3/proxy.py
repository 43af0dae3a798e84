"""proxy.py PORT SERVER_PORT RULES [PEM]: a bad network in front of an S3 server on loopback.

With PEM, a key and its certificate, it speaks TLS to the clients.

RULES is a file, read at each request. A line is a fault, its chance or `once`, and perhaps a
pattern for the request's first line: `drop_reply 0.1 PUT .*/head`. The first to strike decides, and
is printed. Each fault is a method of Exchange. The line `latency SECONDS` delays every request.
"""

import io
import random
import re
import socket
import socketserver
import ssl
import sys
import threading
import time
from pathlib import Path

END = b"\r\n\r\n"


class Rules:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.lock = threading.Lock()
        self.spent: set[tuple[int, str]] = set()

    def choose(self, request_line: str) -> str:
        with self.path.open() as file:
            stamp = self.path.stat().st_mtime_ns
            lines = [line.strip() for line in file if line.strip()]
        for line in lines:
            fault, chance, *pattern = line.split(maxsplit=2)
            if fault == "latency":
                time.sleep(float(chance))
            elif re.match("".join(pattern), request_line) and self.strikes(stamp, line, chance):
                sys.stdout.write(f"{fault} {request_line}\n")
                sys.stdout.flush()
                return fault
        return "behave"

    def strikes(self, stamp: int, line: str, chance: str) -> bool:
        if chance != "once":
            return random.random() < float(chance)
        with self.lock:
            is_fresh = (stamp, line) not in self.spent
            self.spent.add((stamp, line))
        return is_fresh


def flip_bit(message: bytes) -> bytes:
    """As often in the headers as in the body."""
    body = message.find(END) + len(END)
    in_body = body < len(message) and random.random() < 0.5
    at = random.randrange(body, len(message)) if in_body else random.randrange(body - len(END))
    return message[:at] + bytes([message[at] ^ 1 << random.randrange(8)]) + message[at + 1:]


def refusal(status: int, code: str) -> bytes:
    body = f"<Error><Code>{code}</Code></Error>"
    return (f"HTTP/1.1 {status} {code}\r\nContent-Length: {len(body)}\r\nConnection: close\r\n\r\n"
            + body).encode()


def read_reply(server: io.BufferedIOBase, has_body: bool) -> bytes:
    """It goes by the length, since SeaweedFS does not always close when it is asked to."""
    head = b""
    while not head.endswith(END) and (line := server.readline()):
        head += line
    length = re.search(rb"(?im)^content-length: (\d+)", head)
    if not has_body or head.startswith((b"HTTP/1.1 204", b"HTTP/1.1 304")):
        return head
    return head + server.read(int(length[1]) if length else -1)


class Exchange(socketserver.StreamRequestHandler):
    """One request. Each fault returns what the client gets."""

    rules: Rules
    server_port: int
    first_replies: dict[bytes, bytes] = {}

    def handle(self) -> None:
        lines = []
        while (line := self.rfile.readline()).strip():
            if not line.lower().startswith(b"expect:"):
                lines.append(line)
        head = b"".join(lines)
        length = re.search(rb"(?im)^content-length: (\d+)", head)
        body = self.rfile.read(int(length[1])) if length else b""
        if not lines or (length and len(body) < int(length[1])):
            return
        self.line = lines[0]
        self.message = head + b"Connection: close\r\n\r\n" + body
        try:
            self.wfile.write(getattr(self, self.rules.choose(self.line.decode().strip()))())
        except OSError:
            pass

    def ask(self, message: bytes, is_whole: bool = True) -> bytes:
        with socket.create_connection(("127.0.0.1", self.server_port), timeout=60) as server:
            server.sendall(message)
            if not is_whole:
                server.shutdown(socket.SHUT_WR)
            return read_reply(server.makefile("rb"), has_body=not message.startswith(b"HEAD "))

    def hang_up(self) -> None:
        self.connection.shutdown(socket.SHUT_RDWR)

    def behave(self) -> bytes:
        return self.ask(self.message)

    def drop_request(self) -> bytes:
        return b""

    def swallow_request(self) -> bytes:
        self.rfile.read()
        return b""

    def delay_request(self) -> bytes:
        time.sleep(random.uniform(0.05, 0.4))
        return self.behave()

    def deliver_late(self) -> bytes:
        self.hang_up()
        return self.delay_request()

    def repeat_request(self) -> bytes:
        self.behave()
        return self.behave()

    def repeat_late(self) -> bytes:
        self.wfile.write(self.behave())
        return self.deliver_late()

    def cut_request(self) -> bytes:
        self.ask(self.message[:random.randrange(len(self.message))], is_whole=False)
        return b""

    def damage_request(self) -> bytes:
        return self.ask(flip_bit(self.message))

    def drop_reply(self) -> bytes:
        self.behave()
        return b""

    def swallow_reply(self) -> bytes:
        self.behave()
        return self.swallow_request()

    def delay_reply(self) -> bytes:
        reply = self.behave()
        time.sleep(random.uniform(0.05, 0.4))
        return reply

    def repeat_reply(self) -> bytes:
        """The first good answer that such a request has had under this fault."""
        reply = self.behave()
        if reply.startswith(b"HTTP/1.1 200"):
            return self.first_replies.setdefault(self.line, reply)
        return self.first_replies.get(self.line, reply)

    def cut_reply(self) -> bytes:
        reply = self.behave()
        return reply[:random.randrange(len(reply) + 1)]

    def damage_reply(self) -> bytes:
        return flip_bit(self.behave() or END * 2)

    def say_409(self) -> bytes:
        return refusal(409, "ConditionalRequestConflict")

    def say_500(self) -> bytes:
        return refusal(500, "InternalError")

    def say_500_after(self) -> bytes:
        self.behave()
        return self.say_500()

    def say_503(self) -> bytes:
        return refusal(503, "SlowDown")

    def fail_within_200(self) -> bytes:
        return refusal(200, "InternalError")

    def ignore_conditions(self) -> bytes:
        return self.behave().replace(b"HTTP/1.1 412", b"HTTP/1.1 200", 1)

    def refuse_quoted_etags(self) -> bytes:
        is_quoted = b'\r\nIf-Match: "' in self.message
        return refusal(412, "PreconditionFailed") if is_quoted else self.behave()

    def expire_signed_tokens(self) -> bytes:
        has_token = re.search(rb"(?im)^x-amz-security-token: \S{1500}\r$", self.message)
        is_signed = re.search(rb"SignedHeaders=\S*x-amz-security-token", self.message)
        return refusal(400, "ExpiredToken") if has_token and is_signed else self.behave()

    def be_a_web_server(self) -> bytes:
        return b"HTTP/1.1 404 Not Found\r\nContent-Length: 9\r\nConnection: close\r\n\r\nNot found"


class Proxy(socketserver.ThreadingTCPServer):
    allow_reuse_address = True
    daemon_threads = True
    request_queue_size = 256


if __name__ == "__main__":
    Exchange.server_port = int(sys.argv[2])
    Exchange.rules = Rules(Path(sys.argv[3]))
    proxy = Proxy(("127.0.0.1", int(sys.argv[1])), Exchange)
    if len(sys.argv) > 4:
        tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        tls.load_cert_chain(sys.argv[4])
        proxy.socket = tls.wrap_socket(proxy.socket, server_side=True)
    proxy.serve_forever()
