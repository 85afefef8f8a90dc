"""Requests that are too large or too slow, on a real socket to a server with little patience."""

import http.client
import json
import socket
import threading
from contextlib import suppress

import pytest
import uvicorn
from starlette.requests import ClientDisconnect

from app.api import connection
from app.api.bodies import read_body
from tests.support.service import eventually

GET = b"GET / HTTP/1.1\r\nHost: a\r\n"
POST = b"POST / HTTP/1.1\r\nHost: a\r\n"


async def count_bytes(scope, receive, send):
    with suppress(ClientDisconnect):
        body = b"" if scope["path"] == "/unread" else await read_body(receive, 0)
        await send({"type": "http.response.start", "status": 200})
        await send({"type": "http.response.body", "body": b"%d" % len(body)})


@pytest.fixture(scope="module")
def address():
    config = uvicorn.Config(
        count_bytes, http=connection.LimitedConnection, lifespan="off", ws="none", log_config=None
    )
    config.timeout_keep_alive = 600
    server = uvicorn.Server(config)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        thread = threading.Thread(target=server.run, args=[[listener]])
        thread.start()
        eventually(lambda: server.started)
        yield listener.getsockname()
        server.should_exit = True
        thread.join()


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr(connection, "PATIENCE_SECONDS", 1)


@pytest.fixture
def client(address):
    with socket.create_connection(address, timeout=60) as opened:
        yield opened


def answer_on(client):
    with http.client.HTTPResponse(client) as answer:
        answer.begin()
        return answer.status, json.loads(answer.read())


def assert_refused(client, expected):
    status, problem = answer_on(client)
    assert status == problem["status"] == expected
    assert client.recv(1) == b""


@pytest.mark.parametrize(
    ("sent", "status"),
    [
        (GET + b"A: " + b"a" * 70_000 + b"\r\n\r\n", 431),
        (GET + b"A: " + b"a" * 3_000_000, 431),
        (GET + b"A: a\r\n" * 100_000, 431),
        (POST + b"Transfer-Encoding: chunked\r\n\r\n0\r\n" + b"A: a\r\n" * 100_000, 431),
        (b"GET /" + b"a" * 3_000_000, 414),
        (b"\x16\x03\x01 not HTTP\r\n\r\n", 400),
    ],
    ids=["whole", "endless", "many", "trailers", "url", "garbage"],
)
def test_a_head_past_the_limits_gets_a_problem(client, sent, status):
    client.sendall(sent)
    assert_refused(client, status)


def test_a_large_request_within_the_limits_is_answered(client):
    head = b"POST /?%s HTTP/1.1\r\nHost: a\r\nA: %s\r\n" % (b"q" * 65_000, b"a" * 65_000)
    for _ in range(2):
        client.sendall(head + b"Content-Length: 900000\r\n\r\n" + b" " * 900_000)
        assert answer_on(client) == (200, 900_000)


@pytest.mark.usefixtures("impatient")
class TestPace:
    @pytest.mark.parametrize("sent", [GET, POST + b"Content-Length: 9\r\n\r\n{"])
    def test_a_half_sent_request_gets_408(self, client, sent):
        client.sendall(sent)
        assert_refused(client, 408)

    def test_a_trickle_does_not_keep_it_open(self, client):
        client.sendall(POST + b"Content-Length: 9000000\r\n\r\n")

        def is_cut_off():
            with suppress(ConnectionError):
                return not client.send(b" ")
            return True

        eventually(is_cut_off, seconds=60)

    def test_a_silent_connection_is_closed(self, client):
        assert client.recv(1) == b""

    def test_an_answered_request_whose_body_never_comes_is_closed(self, client):
        client.sendall(b"POST /unread HTTP/1.1\r\nHost: a\r\nContent-Length: 9\r\n\r\n")
        assert answer_on(client) == (200, 0)
        assert client.recv(1) == b""

    def test_an_idle_connection_outlasts_a_silent_one(self, client, address):
        client.sendall(GET + b"\r\n")
        assert answer_on(client) == (200, 0)
        with socket.create_connection(address, timeout=60) as silent:
            assert silent.recv(1) == b""
        client.sendall(GET + b"\r\n")
        assert answer_on(client) == (200, 0)
