"""Says which tool and action moved an object, each time one moves in front of the iCub or when asked."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from saga_interfaces.msg import ToolUse
from saga_interfaces.srv import ClassifyToolUse
from sensor_msgs.msg import Image
from std_srvs.srv import Trigger

from saga_core.errors import Code, SagaError
from saga_ros import icub, images
from saga_ros.nodes import messages, qos
from saga_ros.nodes.base import ERROR, OK, Health, SagaNode, run
from saga_ros.parameters import parameter
from saga_ros.transforms import set_stamp
from saga_tool_use.classifier import MIN_CONFIDENCE, Classifier
from saga_tool_use.events import MAX_GAP_SEC, STILL_SEC, Watcher
from saga_tool_use.nodes.feed import Feed, Frames
from saga_tool_use.pictures import illustrate
from saga_tool_use.tracking import Pair


@dataclass(frozen=True)
class Parameters:
    model: str = parameter("", "A checkpoint of `saga tool train`, or one of the paper's.")
    cameras: tuple[str, ...] = parameter((), "The cameras that are published, to check the model against.")
    automatic: bool = parameter(True, "Find before and after without being asked.")
    still_sec: float = parameter(STILL_SEC, "How long the view must rest before and after.", positive=True)
    min_confidence: float = parameter(MIN_CONFIDENCE, "Below this probability, the verdict is unsure.")


class ClassifierNode(SagaNode[Parameters]):
    def __init__(self, **options: Any) -> None:
        super().__init__("classifier", Parameters(), **options)

    def configure(self) -> None:
        params = self.params
        if not params.model:
            raise SagaError("name a checkpoint with model:=FILE; `saga tool train` makes one")
        if not 0 <= params.min_confidence <= 1:
            raise SagaError(f"min_confidence is from 0 to 1, not {params.min_confidence}")
        self._classifier = classifier = Classifier.load(Path(params.model).expanduser())
        if params.cameras and not set(classifier.cameras) <= set(params.cameras):
            needed, published = ",".join(classifier.cameras), ",".join(params.cameras)
            raise SagaError(
                f"{params.model} is for camera {needed}, not {published}; pass cameras:={needed}", Code.BAD_CHECKPOINT
            )
        if params.automatic and classifier.task == "tool-given-action":
            raise SagaError(f"{params.model} has to be given the action; set automatic to false and use the service")
        blank = np.zeros((240, 320, 3), np.uint8)
        warm_up = classifier.model.describe([Pair.of(blank, blank) for _ in classifier.cameras])
        classifier.probabilities(warm_up, np.zeros(1, int))

    def activate(self) -> None:
        self._watcher, self._verdicts = Watcher(self.params.still_sec), 0
        self._newest: Frames | None = None
        self._marked: Frames | None = None
        self._results = self.create_publisher(ToolUse, icub.TOOL_USE, 10)
        self._pictures = self.create_publisher(Image, icub.TOOL_USE_IMAGE, qos.LATCHED)
        self._feed = Feed(self, self._classifier.cameras, self._add)
        self.create_service(Trigger, icub.MARK_BEFORE, self._mark)
        self.create_service(ClassifyToolUse, icub.CLASSIFY, self._classify)

    def health(self) -> Health:
        figures: dict[str, object] = {"verdicts": self._verdicts}
        if self._newest is None or self._feed.silent_sec > MAX_GAP_SEC:
            return ERROR, self._feed.trouble(), figures
        if not self.params.automatic:
            return OK, "waiting to be asked", figures
        return OK, "the view is still" if self._watcher.at_rest else "the view is moving", figures

    def _add(self, frames: Frames) -> None:
        self._newest = frames
        if self.params.automatic and (event := self._watcher.add(frames.stamp, frames.images)):
            self._publish(event.pairs, event.started, frames)

    def _current(self) -> Frames:
        if self._newest is None or self._feed.silent_sec > MAX_GAP_SEC:
            raise SagaError(self._feed.trouble(), Code.NO_SENSOR_DATA)
        return self._newest

    def _mark(self, request: Any, response: Any) -> Any:
        try:
            self._marked = None
            self._marked, response.success = self._current(), True
        except SagaError as error:
            response.message = str(error)
        return response

    def _classify(self, request: Any, response: Any) -> Any:
        try:
            before, after = self._marked, self._current()
            if before is None:
                raise SagaError(f"there is no before image; call {icub.MARK_BEFORE} first")
            pairs = tuple(Pair.of(*each) for each in zip(before.images, after.images, strict=True))
            response.result = self._publish(pairs, before.stamp, after, request.action)
        except SagaError as error:
            response.failure = messages.from_error(error)
            response.result.status, response.result.text = ToolUse.UNSURE, str(error)
        return response

    def _publish(self, pairs: tuple[Pair, ...], started: float, after: Frames, action: str = "") -> Any:
        verdict = self._classifier.classify(pairs, action, self.params.min_confidence)
        result = ToolUse(
            header=after.header,
            status=getattr(ToolUse, verdict.status.name),
            text=verdict.text,
            tool=verdict.tool,
            action=verdict.action,
            viewpoint=self._classifier.labels.viewpoint,
            confidence=verdict.confidence,
            calibrated=self._classifier.scale is not None,
            tools=list(verdict.tool_probabilities),
            tool_probabilities=list(verdict.tool_probabilities.values()),
            actions=list(verdict.action_probabilities),
            action_probabilities=list(verdict.action_probabilities.values()),
        )
        set_stamp(result.started, started)
        self._results.publish(result)
        self._pictures.publish(images.set_image(Image(header=after.header), illustrate(pairs[0], verdict.line)))
        self._verdicts += 1
        self.get_logger().info(verdict.line)
        return result


def main() -> None:
    run(ClassifierNode)


if __name__ == "__main__":
    main()
