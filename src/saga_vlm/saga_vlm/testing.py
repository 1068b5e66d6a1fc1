"""A scripted OpenAI-compatible server on loopback, for testing code that asks models."""

import base64
import io
import json
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

import numpy as np
from PIL import Image

from saga_core.arrays import Array

MODEL = "scripted"


@dataclass(frozen=True, eq=False)
class Request:
    image: Array
    prompt: str
    body: Mapping[str, Any]
    authorization: str


@dataclass(frozen=True)
class Response:
    body: object
    status: int = 200
    headers: Mapping[str, str] = field(default_factory=dict)


def completion(content: str | None, finish_reason: str = "stop", **fields: str) -> Response:
    message = {"role": "assistant", "content": content, **fields}
    return Response({"model": MODEL, "choices": [{"index": 0, "message": message, "finish_reason": finish_reason}]})


@contextmanager
def serving(respond: Callable[[Request], Response | str]) -> Iterator[str]:
    """Yields the address of a server that passes each question to `respond`."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            self._send(Response({"object": "list", "data": [{"id": MODEL, "object": "model"}]}))

        def do_POST(self) -> None:
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            picture, text = body["messages"][0]["content"]
            image = Image.open(io.BytesIO(base64.b64decode(picture["image_url"]["url"].partition(",")[2])))
            response = respond(Request(np.asarray(image), text["text"], body, self.headers["Authorization"]))
            self._send(completion(response) if isinstance(response, str) else response)

        def _send(self, response: Response) -> None:
            with suppress(ConnectionError):
                self.send_response(response.status)
                for name, value in {"Content-Type": "application/json", **response.headers}.items():
                    self.send_header(name, value)
                self.end_headers()
                self.wfile.write(json.dumps(response.body).encode())

        def log_message(self, format: str, *args: object) -> None:
            """Keep standard error quiet."""

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/v1"
        finally:
            server.shutdown()
