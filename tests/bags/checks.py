import numpy as np

from saga_bags.bag import Bag
from saga_bags.playback import snapshots
from saga_bags.survey import survey
from saga_ros.assembly import Assembler

from .recordings import EPOCH, ODOM_FROM_BODY, odom_from_camera, tote


def read(path, mapping=None, **span):
    """The bag (closed), its survey and its snapshots. Raises what a user would be told if there are none."""
    with Bag(path) as bag:
        found = survey(bag, mapping)
        assembler = Assembler(found.layout, color=True)
        taken = [snapshot for _, snapshot in snapshots(bag, assembler, **span)]
    if not taken:
        raise assembler.waiting_for()
    return bag, found, taken


def assert_plain(taken, frames=range(6)):
    """These frames of `recordings.spot`, each with the right pixels in the right place."""
    scene = tote(8)
    np.testing.assert_allclose([one.stamp - EPOCH for one in taken], [0.11 + 0.2 * n for n in frames], atol=1e-5)
    for snapshot in taken:
        frame = snapshot.frames[0]
        assert np.array_equal(frame.color, scene.rgb)
        assert np.array_equal(frame.depth_mm, scene.depth_mm)
        assert frame.intrinsics == scene.intrinsics
        np.testing.assert_allclose(frame.fixed_from_camera, odom_from_camera(frame.stamp - EPOCH), atol=1e-5)
        np.testing.assert_allclose(snapshot.state.fixed_from_body, ODOM_FROM_BODY, atol=1e-9)
        assert snapshot.state.gripper_open == 1
