import numpy as np
import pytest
import torch

from saga_core import poses
from saga_core.cameras import Frame, Intrinsics
from saga_core.errors import Code, SagaError
from saga_core.robot import Snapshot
from saga_core.subtasks import ROLES, Embedding, Subtask
from saga_grounding import parts, prompts, vocabulary
from saga_grounding.heat import heat
from saga_grounding.overlay import ROLE_COLORS, overlay, point_colors


@pytest.mark.parametrize("name", ["irish spring soap", "laugh out loud jokes", "mouse traps"])
def test_finds_real_things(grounder, tote, tote_features, name):
    _, match = grounder.locate(tote_features, name)
    assert match.found
    assert tote[1][name][match.pixel[1], match.pixel[0]]


def test_absent_things_end_the_task(grounder, tote_features):
    scene = grounder.ground(tote_features, Subtask({"grasp": "teddy bear", "place": "potted plant"}))
    with pytest.raises(SagaError, match=r"teddy bear.*potted plant") as caught:
        scene.require_found()
    assert caught.value.code == Code.NOT_FOUND


def test_heat_fills_only_its_roles_channel_and_shows_in_pictures(grounder, tote, tote_features):
    scene = grounder.ground(tote_features, Subtask({"place": "mouse traps"}, "to the left"))
    assert scene.heat.max(axis=0).tolist() == [role == "place" for role in ROLES]
    assert np.linalg.norm(scene.motion) == pytest.approx(1, abs=1e-3)
    assert tuple(point_colors(scene)[scene.heat[:, 1].argmax()]) == ROLE_COLORS["place"]
    bluer = overlay(tote[0], scene)[..., 2] - 0.8 * tote[0].color[..., 2] > 10
    assert bluer[tote[1]["mouse traps"]].mean() > 0.6
    assert bluer[tote[1]["laugh out loud jokes"]].mean() < 0.1


@pytest.mark.parametrize("turns", [1, 3])
def test_a_grey_camera_on_its_side_sees_what_an_upright_one_does(grounder, balls, tote, turns):
    """A picture of the tote on a wall, with a ball before it."""
    frame = balls([(0, 0)], 0.1)[0]
    grey = np.repeat(tote[0].color[:, 80:560, 1:2], 3, axis=2)
    level = poses.from_euler((0, 0, 0), roll=-np.pi / 2)
    looks = []
    for k in (0, turns):
        pose = level @ poses.from_euler((0, 0, 0), yaw=k * np.pi / 2)
        depth, color = (np.rot90(image, k).copy() for image in (frame.depth_mm[:, 80:560], grey))
        features = grounder.features(
            Snapshot((Frame("body", 0, Intrinsics(550, 550, 239.5, 239.5), pose, depth, color),))
        )
        ball = np.flatnonzero(~features.regions.flat)[features.regions.sizes[~features.regions.flat].argmax()]
        looks.append(features.examined([ball])[0])
    assert torch.cosine_similarity(*looks, dim=0) > 0.99


def test_descent_through_the_heat_moves_it_to_a_rival(grounder, tote_features):
    embedding = grounder.embedding("package").clone().requires_grad_()
    candidates = prompts.by_embedding(tote_features, embedding, grounder.vocabulary)
    before = heat(candidates, embedding, 2.0).detach()
    rival = before == before[before < 1].max()
    optimizer = torch.optim.Adam([embedding], 1e-3)
    for _ in range(30):
        optimizer.zero_grad()
        (-heat(candidates, embedding, 2.0)[rival].log().mean()).backward()
        optimizer.step()
    assert heat(candidates, embedding)[rival].min() == 1


def test_words_heat_whole_things_in_all_cameras(grounder, stage):
    staged = stage("table_pick_place")
    for name in staged.trial.entities.values():
        values, match = grounder.locate(staged.features, name)
        assert match.found
        assert staged.iou(values, name) > 0.8


def test_parts_of_one_thing_separate(grounder, stage):
    staged = stage("sweep_snack", 10_006)
    for part in ("handle", "head"):
        assert staged.iou(grounder.locate(staged.features, f"brush {part}")[0], f"brush/{part}") > 0.55


def test_a_table_is_its_top_and_legs_and_not_the_floor(grounder, stage):
    staged = stage("walk_to_table")
    assert staged.iou(grounder.locate(staged.features, "table")[0], "table") > 0.75
    scene = grounder.ground(staged.features, Subtask({"walk_to": "table"}))
    hand = staged.trial.world.state().fixed_from_hand[:2, 3]
    far = np.linalg.norm(scene.points[:, :2] - hand, axis=1) > 1.01
    assert far.any() and (scene.heat[far].max(axis=1) > 0.5).all()


def test_an_embedding_of_another_encoder_is_refused(grounder, tote_features):
    with pytest.raises(SagaError, match="made with the encoder other/model"):
        grounder.locate(tote_features, Embedding("mug", "other/model", (1.0,) * 768))


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("Brush handle", ("brush", "handle")),
        ("the red lid of the jar.", ("the jar", "red lid")),
        ("the hammer's head", ("the hammer", "head")),
        ("can with a red lid", None),
        ("the handle", None),
        ("mug", None),
    ],
)
def test_recognises_parts(name, expected):
    assert parts.split(name) == expected


def test_the_way_a_name_is_typed_does_not_matter():
    assert {vocabulary.caption(name) for name in ("red mug", " The  Red mug.", "a red_mug")} == {
        "a photo of a red mug."
    }


def test_the_shipped_vocabulary_is_the_default_encoders(grounder):
    (shipped,) = vocabulary.DATA.glob("*.safetensors")
    assert shipped.name == vocabulary.file_name(grounder.encoder)
    assert grounder.vocabulary[vocabulary.words().index("mug")] @ grounder.embedding("mug") > 0.995
