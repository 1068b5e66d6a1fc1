"""Qualities of service. Each is the same on both ends of one of our topics."""

from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy

NEWEST = QoSProfile(depth=1)
"""Reliable, and with no queue: for chunks, heartbeats, statuses and scenes."""

LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
"""The last message also reaches those who subscribe later."""

STATIC_TRANSFORMS = QoSProfile(depth=100, durability=DurabilityPolicy.TRANSIENT_LOCAL)


def sensor(depth: int) -> QoSProfile:
    """For subscriptions; it fits reliable and best-effort publishers alike, and never gets old frames."""
    return QoSProfile(depth=depth, reliability=ReliabilityPolicy.BEST_EFFORT)
