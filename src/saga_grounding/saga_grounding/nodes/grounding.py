"""The grounding node: the only one that loads the encoder. It listens to the cameras only while a request is open."""

import time
from dataclasses import dataclass
from typing import Any

from rclpy.callback_groups import MutuallyExclusiveCallbackGroup
from saga_interfaces.srv import Ground
from sensor_msgs.msg import Image, PointCloud2

from saga_core.errors import SagaError
from saga_core.robot import Snapshot
from saga_core.subtasks import Subtask
from saga_grounding.encoder import DEFAULT_ENCODER
from saga_grounding.grounder import Grounder
from saga_grounding.nodes import displays
from saga_grounding.overlay import overlay
from saga_ros import images, names, topics
from saga_ros.nodes import messages, qos
from saga_ros.nodes.base import OK, Health, SagaNode, run
from saga_ros.nodes.sensors import FeedParameters, next_snapshot, require_depth
from saga_ros.nodes.worker import Worker
from saga_ros.parameters import parameter
from saga_ros.transforms import to_seconds
from saga_spot.kinematics import arm_capsules


@dataclass(frozen=True)
class Parameters(FeedParameters):
    encoder: str = parameter(DEFAULT_ENCODER, "The Hugging Face id of a SigLIP or CLIP model.")
    patience_sec: float = parameter(10.0, "How long a request waits for a snapshot.", positive=True)


class GroundingNode(SagaNode[Parameters]):
    def __init__(self, **options: Any) -> None:
        super().__init__("grounding", Parameters(), **options)

    def configure(self) -> None:
        self._grounder = Grounder(self.params.encoder)
        self._worker = Worker(self)
        self._figures: dict[str, object] = {"encoder": self.params.encoder}
        self._cloud = self.create_publisher(PointCloud2, names.HEAT_CLOUD, qos.LATCHED)
        self._overlays = {
            camera: self.create_publisher(Image, names.HEAT_IMAGE.format(camera=camera), qos.LATCHED)
            for camera in self.params.cameras
        }

    def activate(self) -> None:
        self.create_service(Ground, names.GROUND, self._serve, callback_group=MutuallyExclusiveCallbackGroup())

    def cleanup(self) -> None:
        self._worker.close()
        del self._grounder

    def health(self) -> Health:
        return OK, "ready", self._figures

    async def _serve(self, request: Any, response: Any) -> Any:
        try:
            subtask = messages.to_subtask(request.subtask)
            snapshot = await next_snapshot(self, to_seconds(request.not_before), self.params.patience_sec)
            require_depth(snapshot)
            await self._worker.run(lambda: self._ground(snapshot, subtask, response))
        except SagaError as error:
            response.failure = messages.from_error(error)
        return response

    def _ground(self, snapshot: Snapshot, subtask: Subtask, response: Any) -> None:
        began, fixed = time.perf_counter(), self.params.layout.frames.fixed
        robot = arm_capsules(snapshot.state) if snapshot.state else None
        features = self._grounder.features(snapshot, robot)
        scene = self._grounder.ground(features, subtask)
        if "grasp" in subtask.roles and all(match.found for match in scene.matches.values()):
            response.again = messages.from_subtask(self._grounder.remember(features, subtask))
        self._figures["grounding_sec"] = round(time.perf_counter() - began, 2)

        header, pictures = messages.header(scene.stamp, fixed), [overlay(frame, scene) for frame in snapshot.frames]
        self._cloud.publish(displays.cloud(scene, header))
        for frame, picture in zip(snapshot.frames, pictures, strict=True):
            seen_from = messages.header(frame.stamp, topics.sensor_frame(frame.camera, self.params.frame_prefix))
            self._overlays[frame.camera].publish(images.set_image(Image(header=seen_from), picture))
        response.scene = messages.from_scene(scene, fixed)
        response.heatmaps = displays.strip(snapshot.frames, pictures, header)


def main() -> None:
    run(GroundingNode)


if __name__ == "__main__":
    main()
