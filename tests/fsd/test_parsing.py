import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from saga_core.errors import SagaError
from saga_fsd.answers import Answer
from saga_fsd.coordinates import PADDED_SQUARE, fit_patches
from saga_fsd.parsing import parse
from saga_fsd.profiles import PROFILES, profile_named
from saga_fsd.prompts import load_templates, prompt
from saga_vlm.errors import UnusableReply

LANDSCAPE, PORTRAIT = (640, 480), (480, 640)
FSD = PROFILES["fsd"]
CHAIN = (
    "<Description>A <ref>cup</ref><box>[[100, 200, 200, 300]]</box> stands <pred>left of</pred>"
    "<box>[[100, 200, 200, 300]]</box><box>[[500, 400, 700, 600]]</box> a <ref>pan</ref><box>[[500,400,700,600]]</box>."
    "\\n\n</Description>\n<Reasoning>\\nStart at <point>[[150, 250]]</point>.</Reasoning>\n"
    "<Answer>It goes to <box>[[550, 450, 650, 550]]</box>, \\n<point>[[600, 500], [625, 525]]</point>.\n</Answer>"
)
# Each marks the pixel a quarter across and 70% down: first in a landscape image, then in a portrait one.
REPLIES = [
    ("fsd", "<Answer><point>[[{}]]</point></Answer>", "250, 650", "312.5, 700"),
    ("embodied-r1", "<think>[[1, 1]]</think> <answer><point>[[{}]]</point></answer>", "160, 336", "120, 448"),
    ("embodied-r1", "so</think><answer><point>[[{}]]</point><answer>", "160, 336", "120, 448"),
    ("embodied-r1.5", '<answer>```json\n[{{"point_2d": [{}], "depth": 0.8}}]\n```</answer>', "250, 700", "250, 700"),
    ("qwen2.5-vl", '```json\n[{{"point_2d": [{}], "label": "cup [1, 2]"}}]\n```', "161, 333.2", "119, 450.8"),
    ("qwen2.5-vl", '<points {} alt="cup">cup</points>', 'x1="161" y1="333.2"', 'x1="119" y1="450.8"'),
    ("qwen3-vl", 'Not [5, 5].</think>Here [it] is: [{{"point_2d": [{}]}}]', "250, 700", "250, 700"),
    ("molmo", '<point {} alt="cup">cup</point>', 'x="25.0" y="70.0"', 'y="70" x="25"'),
    ("gemini-er", '[{{"point": [{}], "label": "cup"}}]', "700, 250", "700, 250"),
    ("robopoint", "[({})]", "0.25, 0.7", "0.25, 0.7"),
    ("robobrain", "<think>(3, 4)</think><answer>[({})]</answer>", "160, 336", "120, 448"),
]


@pytest.mark.parametrize(("name", "form", "landscape", "portrait"), REPLIES)
def test_each_profile_gives_the_same_pixel(name, form, landscape, portrait):
    assert parse(form.format(landscape), PROFILES[name], LANDSCAPE).points == pytest.approx(np.array([[160, 336]]))
    assert parse(form.format(portrait), PROFILES[name], PORTRAIT).points == pytest.approx(np.array([[120, 448]]))


@pytest.mark.parametrize(("name", "form", "numbers"), [row[:3] for row in REPLIES])
def test_a_cut_reply_never_gives_other_marks(name, form, numbers):
    reply = form.format(numbers)
    start = reply.find("</think>") + 8 if "</think>" in reply and "<think>" not in reply else 0
    whole = parse(reply, PROFILES[name], LANDSCAPE).points
    for end in range(start, len(reply)):
        try:
            assert np.array_equal(parse(reply[:end], PROFILES[name], LANDSCAPE).points, whole)
        except UnusableReply as error:
            assert error.raw == reply[:end]


def test_the_chain_of_thought_becomes_a_graph_and_only_the_answer_gives_marks():
    answer = parse(CHAIN, FSD, LANDSCAPE).to_dict()
    assert answer["points"] == [[384, 240], [400, 256]]
    assert answer["boxes"] == [[352, 208, 416, 272]]
    assert answer["entities"] == [
        {"name": "cup", "box": [64, 48, 128, 112]},
        {"name": "pan", "box": [320, 176, 448, 304]},
    ]
    assert answer["relations"] == [["cup", "left of", "pan"]]
    assert (answer["reasoning"], answer["raw"]) == ("Start at <point>[[150, 250]]</point>.", CHAIN)


def test_a_chain_of_thought_cut_anywhere_is_refused():
    for end in range(len(CHAIN)):
        with pytest.raises(UnusableReply):
            parse(CHAIN[:end], FSD, LANDSCAPE)


def test_boxes_and_numbered_points_follow_geminis_order():
    reply = '[{"point": [0, 500], "label": "10"}, {"point": [500, 0], "label": "9"}] {"box_2d": [100, 250, 500, 750]}'
    answer = parse(reply, PROFILES["gemini-er"], LANDSCAPE)
    assert answer.points.tolist() == [[0, 240], [320, 0]]
    assert answer.boxes.tolist() == [[160, 48, 480, 240]]


def test_a_small_overshoot_is_moved_onto_the_edge():
    assert parse("<point>[[500, 120]]</point>", FSD, LANDSCAPE).points.tolist() == [[320, 0]]


@pytest.mark.parametrize(
    ("name", "reply", "reason"),
    [
        ("fsd", " ", "empty"),
        ("fsd", "<Answer><point>[[500, 60]]</point></Answer>", "off the 640x480 image"),
        ("fsd", "<Answer><point>[[NaN, 500]]</point></Answer>", "off the"),
        ("fsd", "<Reasoning><point>[[500, 500]]</point></Reasoning><Answer>There.</Answer>", "no point or box"),
        ("fsd", "<Answer><point>[[1, 200, 3]]</point></Answer>", "not 2 numbers"),
        ("fsd", "<Answer><box>[[600, 500, 400, 600]]</box></Answer>", "ends before it starts"),
        (
            "fsd",
            "<Answer><point>[[1, 200]]</point></Answer><Answer><point>[[2, 300]]</point></Answer>",
            "more than one",
        ),
        ("fsd", "From <point>[[1, 200]]</point> by <point>[[2, 300]]</point>", "which is the answer"),
        ("qwen3-vl", '<think>[{"point_2d": [1, 2]}]</think>', "only reasoning"),
        ("qwen3-vl", '[{"point_2d": [1, 2]}, {"point_2d": null}]', "None stands where"),
        ("qwen3-vl", "[" * 5000, "cannot be used"),
        ("qwen3-vl", "x" * 300_000, "longer than"),
        ("molmo", '<points coords="1 1 250 700">cup</points>', "no point or box"),
        ("robopoint", "[(160, 336)]", "off the"),
    ],
    ids=lambda value: value[:30],
)
def test_refusals_name_their_reason(name, reply, reason):
    with pytest.raises(UnusableReply, match=reason):
        parse(reply, PROFILES[name], LANDSCAPE)


PIECES = ["<Answer>", "</Answer>", "</think>", "<point>", "</point>", "<box>", "</box>", "[", "]", "(", ")", ",", "5"]


@settings(max_examples=150, derandomize=True, deadline=None, database=None)
@given(st.lists(st.sampled_from([*PIECES, "[300, 400]", '{"point":', "}", "1e999"])), st.sampled_from(list(PROFILES)))
def test_any_text_gives_pixels_on_the_image_or_a_refusal(pieces, name):
    try:
        answer = parse("".join(pieces), PROFILES[name], PORTRAIT)
    except UnusableReply:
        return
    assert ((answer.spot() >= 0) & (answer.spot() <= PORTRAIT)).all()


@pytest.mark.parametrize("size", [LANDSCAPE, PORTRAIT, (333, 1000), (500, 500)])
def test_answers_survive_being_written_as_fsd_text(size):
    points = np.random.default_rng(0).uniform(0, size, (8, 2))
    assert parse(Answer(points).to_fsd(size), FSD, size).points == pytest.approx(points, abs=1)


def test_the_padded_picture_shows_a_pixel_where_its_coordinates_say():
    image = np.zeros((640, 480, 3), np.uint8)
    image[448, 120] = 255
    square = PADDED_SQUARE.picture(image)
    assert square.shape == (640, 640, 3)
    assert square[int(0.7 * 640), int(0.3125 * 640)].tolist() == [255, 255, 255]
    assert square[0, 0].tolist() == [122, 116, 104]


@pytest.mark.parametrize("size", [LANDSCAPE, (1080, 1920), (4208, 3120), (256, 256), (368, 434)])
def test_pixel_models_are_sent_a_size_that_servers_leave_alone(size):
    sent = PROFILES["qwen2.5-vl"].coordinates.sent_size(size)
    assert fit_patches(sent, 1024, 1280) == sent
    assert sent[0] / sent[1] == pytest.approx(size[0] / size[1], rel=0.05)


def test_an_unknown_profile_is_answered_with_the_known_ones():
    with pytest.raises(SagaError, match="gemini-er"):
        profile_named("gemini")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_templates_from_a_file_are_used_to_the_letter(tmp_path, encoding):
    path = tmp_path / "templates.yaml"
    path.write_text("trace: 'Täsk: {instruction}.Use {\"a\": 1}'\r\n", encoding)
    templates = load_templates(path)
    assert prompt("trace", " move {it}. ", FSD, templates) == 'Täsk: move {it}.Use {"a": 1}'
    assert prompt("place", "move it", FSD, templates).endswith(FSD.form)


@pytest.mark.parametrize("text", ["", "traces: '{instruction}'", "trace: no slot", "trace: {instruction}", "a: b: c"])
def test_bad_templates_are_refused(tmp_path, text):
    (tmp_path / "templates.yaml").write_text(text)
    with pytest.raises(SagaError, match=r"templates\.yaml"):
        load_templates(tmp_path / "templates.yaml")
