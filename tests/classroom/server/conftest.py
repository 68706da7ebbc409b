import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from tests.classroom.server.running import Server


@pytest.fixture(scope="session")
def shared(tmp_path_factory):
    """For tests that change nothing but the students whom they take."""
    names = [f"Student {number}" for number in range(1, 61)]
    server = Server(tmp_path_factory.mktemp("server"), students=names)
    try:
        yield server.start()
    finally:
        server.kill()
    assert "Traceback" not in server.log


@pytest.fixture
def listener():
    """Starts a server on loopback whose `answer(handler)` replies. It lists its `requests`."""
    started = []

    def start(answer):
        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                server.requests.append(self.path)
                answer(self)

            do_POST = do_GET

        server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        server.requests, server.url = [], f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        started.append(server)
        return server

    yield start
    for server in started:
        server.shutdown()
        server.server_close()
