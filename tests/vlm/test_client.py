import asyncio
import threading

import numpy as np
import pytest

from saga_core.errors import Code, SagaError
from saga_vlm import client
from saga_vlm.client import Server
from saga_vlm.errors import UnusableReply
from saga_vlm.testing import MODEL, Response, completion, serving

IMAGE = np.full((30, 40, 3), (200, 20, 20), np.uint8)


@pytest.fixture(autouse=True)
def quick_retries(monkeypatch):
    monkeypatch.setattr(client, "RETRY_DELAYS_SEC", (0.01, 0.01))
    monkeypatch.setenv("OPENAI_API_KEY", "secret-key")


def ask(responses, seen=None, **options):
    seen = [] if seen is None else seen
    with serving(lambda request: seen.append(request) or responses[len(seen) - 1]) as url:
        return Server(url, **options).ask(IMAGE, "where?")


def test_a_question_carries_the_image_the_key_and_the_listed_model():
    seen = []
    assert ask(["there"], seen) == "there"
    (request,) = seen
    assert np.abs(request.image.astype(int) - IMAGE).max() < 4
    assert (request.prompt, request.authorization) == ("where?", "Bearer secret-key")
    assert (request.body["model"], request.body["temperature"], request.body["max_tokens"]) == (MODEL, 0, 1024)


def test_it_can_be_called_from_a_running_event_loop():
    async def cell():
        return ask(["there"])

    assert asyncio.run(cell()) == "there"


def test_separate_reasoning_is_kept():
    assert ask([completion("there", reasoning="hmm")]) == "<think>hmm</think>there"


@pytest.mark.parametrize(
    ("response", "reason", "raw"),
    [
        (completion("<Answer>[[1, 2", "length"), "cut off", "<Answer>[[1, 2"),
        (completion("", "length", reasoning="hmm"), "cut off", "<think>hmm</think>"),
        (completion("[1, 2]", "abort"), "early", "[1, 2]"),
        (completion(None, reasoning_content="[1, 2]"), "--reasoning-parser", "<think>[1, 2]</think>"),
        (completion(None), "empty", ""),
        (completion(" \n"), "empty", " \n"),
        (Response({"choices": []}), "no chat completion", '{"choices": []}'),
        (Response({"error": "too long"}), "no chat completion", '{"error": "too long"}'),
    ],
)
def test_unusable_replies_are_refused_and_kept(response, reason, raw):
    with pytest.raises(UnusableReply, match=reason) as error:
        ask([response])
    assert error.value.raw == raw


def test_a_busy_server_is_asked_again_a_few_times():
    assert ask([Response({}, 429), Response({}, 503), "there"]) == "there"
    with pytest.raises(SagaError, match="stays busy") as error:
        ask([Response({}, 503)] * 3)
    assert error.value.code == Code.BUSY


def test_a_wait_past_the_time_out_is_not_begun():
    with pytest.raises(SagaError, match="stays busy"):
        ask([Response({}, 429, {"Retry-After": "3600"}), "there"])


@pytest.mark.parametrize("status", [400, 401, 404, 500])
def test_other_errors_are_not_retried_and_never_show_the_key(status):
    with pytest.raises(SagaError, match=f"refused with {status}") as error:
        ask([Response({"error": "bad secret-key"}, status), "there"])
    assert "secret-key" not in str(error.value)


def test_the_image_goes_to_no_proxy_and_follows_no_redirect(monkeypatch):
    elsewhere = []
    with serving(lambda request: elsewhere.append(request) or "there") as other:
        monkeypatch.setenv("http_proxy", other.removesuffix("/v1"))
        monkeypatch.setenv("no_proxy", "")
        monkeypatch.setenv("OPENAI_BASE_URL", other)
        with pytest.raises(SagaError, match="refused with 307"):
            ask([Response({}, 307, {"Location": f"{other}/chat/completions"})])
    assert not elsewhere


@pytest.mark.parametrize(("timeout_sec", "code"), [(0.2, Code.TIMED_OUT), (600, Code.CANCELLED)])
def test_a_silent_server_is_left(timeout_sec, code):
    cancel, finished = threading.Event(), threading.Event()

    def stall(request):
        if code == Code.CANCELLED:
            cancel.set()
        finished.wait()
        return "late"

    with serving(stall) as url, pytest.raises(SagaError) as error:
        Server(url, MODEL, timeout_sec).ask(IMAGE, "where?", cancel)
    finished.set()
    assert error.value.code == code


@pytest.mark.parametrize("url", ["", "localhost:8000", "ftp://localhost", "http://localhost:port", "http://me:pw@host"])
def test_bad_addresses_are_refused_before_anything_is_sent(url):
    with pytest.raises(SagaError, match="address") as error:
        Server(url)
    assert "pw" not in str(error.value)
