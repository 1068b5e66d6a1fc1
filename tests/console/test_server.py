import http.client
from urllib.parse import urlsplit

import pytest
import viser
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from saga_console.access import Access
from saga_console.server import Server
from saga_core.errors import SagaError

TOKEN = "a-token-of-twenty-four-x"


@pytest.fixture(scope="module")
def servers():
    started = Server("127.0.0.1", 0), Server("127.0.0.1", 0, TOKEN)
    yield started
    for server in started:
        server.stop()


def get(server, path="/", **headers):
    connection = http.client.HTTPConnection("127.0.0.1", server.get_port(), timeout=60)
    connection.request("GET", path, headers=headers)
    return connection.getresponse()


def opens(server, path="/", origin=None):
    address = f"ws://127.0.0.1:{server.get_port()}{path}"
    try:
        with connect(address, origin=origin, subprotocols=[f"viser-v{viser.__version__}"], proxy=None) as socket:
            return bool(socket.recv(60))
    except InvalidStatus as refused:
        assert refused.response.status_code == 403
        return False


def test_only_its_own_page_may_connect(servers):
    server, _ = servers
    port = server.get_port()
    assert server.url == f"http://127.0.0.1:{port}/"
    assert opens(server, origin=f"http://127.0.0.1:{port}")
    for origin in ("http://other.test", f"http://127.0.0.1:{port + 1}", f"http://127.0.0.1:{port}.other.test", "null"):
        assert not opens(server, origin=origin)


def test_a_name_that_was_pointed_at_loopback_is_refused(servers):
    server, _ = servers
    for host in ("other.test", "localhost.other.test", "127.0.0.1.other.test:80", "other.test@localhost", ""):
        assert get(server, Host=host, Origin=f"http://{host}").status == 403
    for host in ("localhost:9000", "[::1]:8080", "LOCALHOST"):
        assert get(server, Host=host).status == 200


def test_the_page_cannot_be_framed_sent_to_another_server_or_shared(servers):
    server, _ = servers
    policy = get(server).headers["Content-Security-Policy"]
    assert "frame-ancestors 'none'" in policy and "connect-src 'self'" in policy
    redirected = get(server, "/?websocket=ws://other.test")
    assert (redirected.status, redirected.headers["Location"]) == (303, "/")
    assert server.request_share_url() is None


def test_a_token_is_needed_for_the_page_and_for_its_socket(servers):
    _, server = servers
    assert urlsplit(server.url).path == f"/{TOKEN}/"
    for path in ("/", "/index.html", f"/{TOKEN[:-1]}/", f"/{TOKEN}x/", f"/?token={TOKEN}"):
        answer = get(server, path)
        assert answer.status == 403 and TOKEN not in f"{answer.headers}{answer.read()}"
        assert not opens(server, path)
    assert get(server, f"/{TOKEN}/", Host="robot.lab:8080").status == 200
    assert opens(server, f"/{TOKEN}")
    assert not opens(server, f"/{TOKEN}", origin="http://other.test")


def test_every_address_but_loopback_gets_a_token_of_its_own():
    assert [Access.at(address).token for address in ("127.0.0.1", "127.0.1.1", "::1")] == [""] * 3
    tokens = {Access.at(address).token for address in ("0.0.0.0", "::", "192.0.2.7")}
    assert len(tokens) == 3 and min(map(len, tokens)) >= 32
    with pytest.raises(SagaError, match="16 to 200"):
        Access.at("0.0.0.0", "1234")


def test_a_port_that_is_taken_gives_one_line(servers):
    with pytest.raises(SagaError, match="already in use; pass another console_host or console_port"):
        Server("127.0.0.1", servers[0].get_port())
