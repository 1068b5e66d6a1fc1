"""Asks an OpenAI-compatible server (vLLM, SGLang, llama.cpp, Ollama) about one image. There is no default server."""

import asyncio
import base64
import io
import math
import os
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from urllib.parse import urlsplit

import openai
from openai.types.chat import ChatCompletionUserMessageParam
from PIL import Image
from pydantic import BaseModel, ValidationError

from saga_core.arrays import Array
from saga_core.errors import Code, SagaError
from saga_vlm.errors import UnusableReply

BUSY_STATUSES = (429, 503)
RETRY_DELAYS_SEC = (0.5, 1.0, 2.0, 4.0)
_POLL_SEC = 0.02


class _Message(BaseModel):
    content: str | None = None
    reasoning: str | None = None
    reasoning_content: str | None = None


class _Choice(BaseModel):
    message: _Message
    finish_reason: str | None = None


class _Completion(BaseModel):
    choices: tuple[_Choice]


@dataclass(frozen=True)
class Server:
    """One served model.

    Attributes:
        url: Up to and including `/v1`.
        model: Empty for the only one that the server lists.
        timeout_sec: For a whole question, with its retries.
        key_variable: The environment variable that holds the key, if the server wants one.
    """

    url: str
    model: str = ""
    timeout_sec: float = 60.0
    max_tokens: int = 1024
    key_variable: str = "OPENAI_API_KEY"

    def __post_init__(self) -> None:
        if "@" in self.url or "?" in self.url:
            raise SagaError(f"the server's address may hold no credentials or query; put a key in {self.key_variable}")
        try:
            address = urlsplit(self.url)
            valid = address.scheme in ("http", "https") and address.hostname and address.port != 0
        except ValueError:
            valid = False
        if not valid:
            raise SagaError(f"{self.url!r} is not a server's address; write it like http://localhost:8000/v1")
        if not 0 < self.timeout_sec < math.inf or self.max_tokens < 1:
            raise SagaError("the time-out and the token limit must be above 0")

    def ask(self, image: Array, prompt: str, cancel: threading.Event | None = None) -> str:
        """The complete reply about an RGB image. Setting `cancel` hangs up, which frees the server too."""
        left = threading.Event()
        question = self._supervise(_message(image, prompt), lambda: left.is_set() or bool(cancel and cancel.is_set()))
        with ThreadPoolExecutor(1) as thread:  # The caller's may run an event loop already, as a notebook's does.
            try:
                return thread.submit(asyncio.run, question).result()
            finally:
                left.set()

    async def _supervise(self, message: ChatCompletionUserMessageParam, is_cancelled: Callable[[], bool]) -> str:
        deadline = time.monotonic() + self.timeout_sec
        # The image goes to the named server and nowhere else: not through a proxy, and not where a redirect points.
        transport = openai.DefaultAsyncHttpxClient(follow_redirects=False, trust_env=False)
        async with openai.AsyncOpenAI(
            base_url=self.url, api_key=self._key or "none", max_retries=0, timeout=None, http_client=transport
        ) as client:
            request = asyncio.ensure_future(self._request(client, message, deadline))
            while not (is_cancelled() or request.done() or time.monotonic() > deadline):
                await asyncio.wait([request], timeout=_POLL_SEC)
            if request.done() and not is_cancelled():
                return request.result()
            request.cancel()
            await asyncio.gather(request, return_exceptions=True)
        if is_cancelled():
            raise SagaError("the question was cancelled", Code.CANCELLED)
        raise SagaError(f"{self.url} did not answer in {self.timeout_sec:g} s; raise the time-out", Code.TIMED_OUT)

    async def _request(self, client: openai.AsyncOpenAI, message: ChatCompletionUserMessageParam, until: float) -> str:
        delays = iter(RETRY_DELAYS_SEC)
        while True:
            try:
                response = await client.chat.completions.with_raw_response.create(
                    model=self.model or await self._only_model(client),
                    messages=[message],
                    temperature=0,
                    max_tokens=self.max_tokens,
                )
                return self._content(response.text)
            except openai.APIConnectionError:
                raise SagaError(f"no reply from {self.url}; check that the server runs", Code.NODE_SILENT) from None
            except openai.APIStatusError as error:
                if error.status_code not in BUSY_STATUSES:
                    raise self._refusal(error) from None
                asked = error.response.headers.get("retry-after", "")
                delay = max(next(delays, math.inf), float(asked) if asked.isdecimal() else 0.0)
                if time.monotonic() + delay > until:
                    raise SagaError(f"{self.url} stays busy ({error.status_code}); try later", Code.BUSY) from None
                await asyncio.sleep(delay)

    async def _only_model(self, client: openai.AsyncOpenAI) -> str:
        try:
            names = [model.id for model in (await client.models.list()).data]
        except (AttributeError, TypeError, ValueError):
            names = []
        if len(names) != 1:
            raise SagaError(f"name the model; {self.url} lists {', '.join(names[:10]) or 'none'}")
        return names[0]

    def _content(self, body: str) -> str:
        try:
            (choice,) = _Completion.model_validate_json(body).choices
        except ValidationError:
            raise UnusableReply("the server's reply is no chat completion", self._without_key(body)) from None
        text = choice.message.content or ""
        thinking = choice.message.reasoning or choice.message.reasoning_content or ""
        raw = f"<think>{thinking}</think>{text}" if thinking else text
        if choice.finish_reason == "length":
            raise UnusableReply(f"the reply was cut off at {self.max_tokens} tokens; raise the token limit", raw)
        if choice.finish_reason in ("content_filter", "abort", "error"):
            raise UnusableReply(f"the server ended the reply early ({choice.finish_reason})", raw)
        if thinking and not text.strip():
            raise UnusableReply("the reply holds only reasoning; start the server without --reasoning-parser", raw)
        if not text.strip():
            raise UnusableReply("the reply is empty; check that the prompt fits the server's context", raw)
        return raw

    def _refusal(self, error: openai.APIStatusError) -> SagaError:
        detail = " ".join(self._without_key(error.response.text).split())[:200]
        fixes = {401: f"; set {self.key_variable}", 404: "; check the model's name and that the address ends in /v1"}
        return SagaError(f"{self.url} refused with {error.status_code} {detail}{fixes.get(error.status_code, '')}")

    @property
    def _key(self) -> str:
        return os.environ.get(self.key_variable, "").strip()

    def _without_key(self, text: str) -> str:
        return text.replace(self._key, "***") if self._key else text


def _message(image: Array, prompt: str) -> ChatCompletionUserMessageParam:
    """The form that all servers take: one user message, with the image first and inline."""
    jpeg = io.BytesIO()
    Image.fromarray(image).save(jpeg, "JPEG", quality=95)
    url = f"data:image/jpeg;base64,{base64.b64encode(jpeg.getvalue()).decode()}"
    return {
        "role": "user",
        "content": [{"type": "image_url", "image_url": {"url": url}}, {"type": "text", "text": prompt}],
    }
