"""A webhook's receiver and a mail server on loopback, which can be down, refuse or hang."""

import email.policy
import json
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from socketserver import StreamRequestHandler, ThreadingTCPServer


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        server = self.server
        assert self.headers["Content-Type"] == "application/json"
        message = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        status = 503 if server.down else server.answers.pop(0) if server.answers else 204
        unknown = server.only_keys and message.keys() - server.only_keys
        status = 400 if unknown else status
        server.messages.append(message)
        server.answering.wait()
        if status == 204:
            server.taken.append(message)
        with suppress(OSError):
            self.send_response(status)
            if status == 302:
                self.send_header("Location", "/login")
            self.end_headers()
            if unknown:
                self.wfile.write(f'Invalid JSON payload received. Unknown name "{min(unknown)}"'.encode())

    def do_GET(self):
        """The login page to which a proxy redirects."""
        self.send_response(200)
        self.end_headers()

    def log_message(self, *_):
        pass


class Receiver(ThreadingHTTPServer):
    def __init__(self, down=False, only_keys=None):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/secret-path"
        self.messages, self.taken, self.answers = [], [], []
        self.only_keys = only_keys
        self.down, self.answering = down, threading.Event()
        self.answering.set()
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def __exit__(self, *_):
        self.answering.set()
        self.shutdown()
        self.server_close()


class MailHandler(StreamRequestHandler):
    def handle(self):
        self.wfile.write(b"421 come back later\r\n" if self.server.down else b"220 ready\r\n")
        for line in self.rfile:
            verb = line[:4].upper()
            if verb == b"DATA":
                self.wfile.write(b"354 go on\r\n")
                text = b"".join(iter(self.rfile.readline, b".\r\n"))
                self.server.taken.append(email.message_from_bytes(text, policy=email.policy.default))
            replies = {b"EHLO": b"250-hello\r\n250 AUTH PLAIN", b"AUTH": b"535 no " + line.strip(), b"QUIT": b"221 bye"}
            self.wfile.write(replies.get(verb, b"250 ok") + b"\r\n")


class MailServer(ThreadingTCPServer):
    """It takes mail with no password, and refuses every password."""

    daemon_threads = True

    def __init__(self, down=False):
        super().__init__(("127.0.0.1", 0), MailHandler)
        self.url = f"mailto://127.0.0.1:{self.server_address[1]}?from=gateway@hall.test&to=facilities@hall.test"
        self.down, self.taken = down, []
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()
