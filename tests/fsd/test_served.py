import json

import numpy as np
import pytest

from saga_fsd.profiles import PROFILES
from saga_fsd.served import ServedReasoner
from saga_vlm.client import Server
from saga_vlm.errors import UnusableReply
from saga_vlm.testing import serving

TRACE = "<Answer><point>[[200, 300], [400, 400], [700, 600]]</point></Answer>"
# How each model writes the pixel (x, y) of the w x h picture that it was sent.
WRITERS = {
    "fsd": lambda x, y, w, h: f"<Answer><point>[[{1000 * x / w}, {1000 * y / h}]]</point></Answer>",
    "embodied-r1": lambda x, y, w, h: f"<answer><point>[[{x}, {y}]]</point></answer>",
    "embodied-r1.5": lambda x, y, w, h: f"<answer>{json.dumps([{'point_2d': [1000 * x / w, 1000 * y / h]}])}</answer>",
    "qwen2.5-vl": lambda x, y, w, h: json.dumps([{"point_2d": [x, y]}]),
    "qwen3-vl": lambda x, y, w, h: json.dumps([{"point_2d": [1000 * x / w, 1000 * y / h]}]),
    "molmo": lambda x, y, w, h: f'<point x="{100 * x / w}" y="{100 * y / h}" alt="dot">dot</point>',
    "gemini-er": lambda x, y, w, h: json.dumps([{"point": [1000 * y / h, 1000 * x / w]}]),
    "robopoint": lambda x, y, w, h: f"[({x / w}, {y / h})]",
    "robobrain": lambda x, y, w, h: f"[({x}, {y})]",
}


@pytest.mark.parametrize("shape", [(240, 400), (400, 240)])
@pytest.mark.parametrize("name", PROFILES)
def test_a_dot_that_the_server_sees_comes_back_at_its_own_pixel(name, shape):
    image = np.zeros((*shape, 3), np.uint8)
    image[176:184, 46:54] = 255

    def point_at_dot(request):
        y, x = np.argwhere(request.image.min(axis=2) > 200).mean(axis=0) + 0.5
        return WRITERS[name](x, y, *request.image.shape[1::-1])

    with serving(point_at_dot) as url:
        answer = ServedReasoner(Server(url), PROFILES[name]).answer(image, "take the dot", "point")
    assert answer.spot() == pytest.approx((50, 180), abs=1)


def move(replies, name="fsd", **options):
    prompts = []
    with serving(lambda request: prompts.append(request.prompt) or replies[len(prompts) - 1]) as url:
        reasoner = ServedReasoner(Server(url), PROFILES[name], **options)
        return reasoner.move_in(np.zeros((100, 100, 3), np.uint8), "Put the cup in the pan."), prompts


def test_a_model_that_draws_no_traces_is_asked_for_both_ends():
    result, prompts = move(["[(0.2, 0.3)]", "[(0.7, 0.6)]"], "robopoint")
    assert (result.pick.tolist(), result.place.tolist(), result.shows) == ([20, 30], [70, 60], "surface")
    assert "pick up" in prompts[0] and "end up" in prompts[1]


def test_one_point_is_no_trace():
    with pytest.raises(UnusableReply, match="no trace"):
        move(["<Answer><point>[[200, 300]]</point></Answer>"])


def test_the_self_check_reads_the_trace_back_without_the_instruction():
    result, (_, inverse, comparison) = move([TRACE, "move the cup into the pan", "Yes."], self_check=True)
    assert len(result.via) == 3
    assert "[[200, 300], [400, 400], [700, 600]]" in inverse and "cup" not in inverse
    assert "Put the cup in the pan" in comparison and "move the cup into the pan" in comparison


@pytest.mark.parametrize("verdict", ["No.", "<think>yes?</think>no", "Maybe, yes"])
def test_the_self_check_rejects_a_trace_of_another_task(verdict):
    with pytest.raises(UnusableReply, match="put the pan on the stove") as error:
        move([TRACE, "put the pan on the stove", verdict], self_check=True)
    assert error.value.raw == TRACE
