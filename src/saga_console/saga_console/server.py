"""A viser server behind `Access`. By itself viser admits any site, and offers to tunnel to the internet."""

import io
import socket
from collections.abc import Callable
from contextlib import redirect_stdout
from http import HTTPStatus
from typing import Any
from unittest import mock

import viser
from websockets.asyncio import server as websockets
from websockets.http11 import Request, Response

from saga_console.access import Access
from saga_core.errors import SagaError

MAX_MESSAGE_BYTES = 1 << 20
_HEADERS = {
    "Content-Security-Policy": "connect-src 'self' data: blob:; img-src 'self' data: blob:; frame-ancestors 'none'",
    "Referrer-Policy": "no-referrer",
}


class Server(viser.ViserServer):
    """Port 0 takes any free one. `url` holds the token, where there is one."""

    def __init__(self, host: str, port: int, token: str = "") -> None:
        self._socket = _listen(host, port)
        address, port = self._socket.getsockname()[:2]
        self._access = Access.at(address, token)
        name = socket.gethostname() if address in ("0.0.0.0", "::") else f"[{host}]" if ":" in host else host
        self.url = f"http://{name}:{port}{self._access.root}"
        # A proxy in front would leave viser's own port open to every site in the operator's browser.
        with mock.patch.object(websockets, "serve", self._guarded(websockets.serve)), redirect_stdout(io.StringIO()):
            super().__init__("127.0.0.1", 0, "SAGA", verbose=False)
        if self.get_port() != port:
            self.stop()
            raise SagaError(f"the console cannot guard viser {viser.__version__}; install the console extra again")

    def request_share_url(self, verbose: bool = True) -> None:
        """Never."""

    def stop(self) -> None:
        with redirect_stdout(io.StringIO()):
            super().stop()

    def _guarded(self, serve: Callable[..., Any]) -> Callable[..., Any]:
        def guarded(handler: Any, _host: str, _port: int, process_request: Any, **options: Any) -> Any:
            def admit(connection: websockets.ServerConnection, request: Request) -> Response | None:
                return self._answer(connection, request, process_request)

            options |= {"sock": self._socket, "process_request": admit, "max_size": MAX_MESSAGE_BYTES}
            return serve(handler, **options)

        return guarded

    def _answer(self, connection: websockets.ServerConnection, request: Request, files: Any) -> Response | None:
        """None lets a WebSocket open."""
        headers, root = request.headers, self._access.root
        if refusal := self._access.refusal(request.path, headers.get_all("Host"), headers.get_all("Origin")):
            return connection.respond(HTTPStatus.FORBIDDEN, f"{refusal}\n")
        if "?" in request.path:  # A link's query can tell viser's page to run the scripts of another server.
            redirect = connection.respond(HTTPStatus.SEE_OTHER, "")
            redirect.headers["Location"] = root
            return redirect
        response: Response | None = files(connection, Request(request.path.removeprefix(root[:-1]), headers))
        if response:
            response.headers.update(_HEADERS)
        return response


def _listen(host: str, port: int) -> socket.socket:
    if not host or not 0 <= port < 2**16:
        raise SagaError(f"the console needs a host such as 127.0.0.1 and a port up to 65535, not {host!r} and {port}")
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        cause = str(error.strerror).partition(" (")[0]
        fix = "pass another console_host or console_port"
        raise SagaError(f"the console cannot listen on {host}, port {port}: {cause}; {fix}") from None
