"""The node and the recorder over DDS."""

import io
import itertools

import numpy as np
import pytest
from rclpy.parameter import Parameter
from saga_interfaces.msg import ToolUse
from saga_interfaces.srv import ClassifyToolUse
from sensor_msgs.msg import Image
from std_srvs.srv import Trigger

from saga_core.errors import Code, SagaError
from saga_ros import icub, images
from saga_ros.nodes import qos
from saga_ros.nodes.base import ERROR
from saga_ros.transforms import set_stamp, to_seconds
from saga_sim.icub.dataset import WEIGHTS
from saga_sim.icub.table import Table
from saga_tool_use import recording
from saga_tool_use.clients.trials import LiveTrials
from saga_tool_use.datasets import Dataset
from saga_tool_use.nodes.classifier import ClassifierNode
from saga_tool_use.pictures import read_image

from . import drawings

TIMEOUT_SEC = 60


class Eyes:
    """Keep publishing `image`, with a tenth of a second between stamps."""

    def __init__(self, session, cameras=("left",)):
        self.image, self._count = None, itertools.count(1000)
        self._outputs = [session.node.create_publisher(Image, icub.IMAGE.format(camera=name), 10) for name in cameras]
        session.node.create_timer(0.02, self._publish)

    def _publish(self):
        if self.image is not None:
            message = images.set_image(Image(), self.image)
            set_stamp(message.header.stamp, next(self._count) / 10)
            for output in self._outputs:
                output.publish(message)


@pytest.fixture
def start(session):
    nodes = []

    def start(**values):
        overrides = [Parameter(name, value=value) for name, value in ({"model": str(WEIGHTS)} | values).items()]
        nodes.append(ClassifierNode(context=session.context, parameter_overrides=overrides))
        session.executor.add_node(nodes[-1])
        nodes[-1].start()
        return nodes[-1]

    yield start
    for node in nodes:
        node.close()


@pytest.fixture(scope="module")
def ruler_pull():
    table = Table("ruler", "pull", 2)
    before = table.image()
    list(table.use_tool())
    return before, table.image()


def test_a_trial_is_published_with_probabilities_and_a_picture(session, start, ruler_pull):
    node, eyes = start(), Eyes(session)
    results, pictures = (
        session.record(ToolUse, icub.TOOL_USE, 10),
        session.record(Image, icub.TOOL_USE_IMAGE, qos.LATCHED),
    )
    assert node.health()[:2] == (ERROR, "no images on /icub/left/image_raw")
    eyes.image = ruler_pull[0]
    session.wait(lambda: node.health()[1] == "the view is still", TIMEOUT_SEC)
    eyes.image = ruler_pull[1]
    session.wait(lambda: results and pictures, TIMEOUT_SEC)
    (result,) = results
    assert (result.status, result.text, result.viewpoint) == (ToolUse.RECOGNIZED, "ruler, pull", "operator")
    assert result.tools[np.argmax(result.tool_probabilities)] == "ruler" and result.calibrated
    assert sum(result.action_probabilities) == pytest.approx(1, abs=1e-5)
    assert 100 < to_seconds(result.started) < to_seconds(result.header.stamp)
    assert pictures[0].header == result.header and pictures[0].width == 640


def test_before_and_after_by_service(session, start, ruler_pull):
    start(automatic=False)
    eyes = Eyes(session)

    def classify():
        return session.call(ClassifyToolUse, icub.CLASSIFY, ClassifyToolUse.Request(), TIMEOUT_SEC)

    def until(call):
        return next(filter(None, (call() for _ in range(500))))

    assert classify().failure.code == Code.NO_SENSOR_DATA
    eyes.image = ruler_pull[0]
    assert until(lambda: "mark_before" in classify().failure.message)
    assert session.call(Trigger, icub.MARK_BEFORE, Trigger.Request(), TIMEOUT_SEC).success
    assert classify().result.status == ToolUse.NOTHING_MOVED
    eyes.image = ruler_pull[1]
    assert until(lambda: classify().result.tool) == "ruler"


def test_a_checkpoint_for_other_cameras_is_named(start):
    with pytest.raises(SagaError, match="is for camera left, not color,depth; pass cameras:=left"):
        start(cameras=["color", "depth"])


def test_recording_stores_takes_back_and_resumes(session, tmp_path, monkeypatch):
    cameras = ("left", "right")
    eyes, live, seeds = Eyes(session, cameras), LiveTrials(session, cameras), itertools.count()

    def watch(ready):
        eyes.image, after = drawings.trial(next(seeds))
        return live.watch(lambda: setattr(eyes, "image", after))

    def plan():
        return recording.plan(tmp_path, ["apple"], ["rake", "stick"], ["pull"], 2, cameras)

    cells = plan()
    assert len(cells) == 4 and len(set(cells[:2])) == 2
    monkeypatch.setattr("sys.stdin", io.StringIO("\nr\n\n"))
    assert recording.conduct(cells, cameras, watch) == 1
    (trial,) = Dataset.open(tmp_path, cameras).trials
    assert trial.tool == cells[0].parent.name
    assert np.array_equal([read_image(path) for path in trial.files[0]], drawings.trial(1))

    monkeypatch.setattr("sys.stdin", io.StringIO("\n" * 4))
    assert recording.conduct(plan(), cameras, watch) == 3
    assert (len(Dataset.open(tmp_path, cameras).trials), plan()) == (4, [])
