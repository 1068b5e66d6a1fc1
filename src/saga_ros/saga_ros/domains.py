"""The environment variables that decide whom a ROS process can reach, and through what."""

import os
import random
import socket
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from saga_core.errors import SagaError

PRIVATE_IDS = range(50, 101)
_PROFILE = "FASTRTPS_DEFAULT_PROFILES_FILE"
_WAYS_OUT = ("ROS_STATIC_PEERS", "ROS_DISCOVERY_SERVER", "FASTDDS_DEFAULT_PROFILES_FILE", "CYCLONEDDS_URI")


def use_large_segments() -> None:
    """Give Fast DDS room for images in shared memory, unless the user has a profile. Call it before `rclpy.init`."""
    if not Path("DEFAULT_FASTRTPS_PROFILES.xml").exists() and "FASTDDS_DEFAULT_PROFILES_FILE" not in os.environ:
        discovery = os.environ.get("ROS_AUTOMATIC_DISCOVERY_RANGE")
        local = discovery in ("LOCALHOST", "OFF") or os.environ.get("ROS_LOCALHOST_ONLY") == "1"
        os.environ.setdefault(_PROFILE, _profile("localhost" if local else "network"))


def localhost_settings(domain_id: int) -> Mapping[str, str]:
    """What keeps a process in one domain on this machine, whatever else its environment says."""
    return {
        **dict.fromkeys(_WAYS_OUT, ""),
        "ROS_DOMAIN_ID": str(domain_id),
        "ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST",
        "ROS_LOCALHOST_ONLY": "1" if os.environ.get("ROS_DISTRO") == "humble" else "",
        _PROFILE: _profile("localhost"),
    }


def reserve() -> tuple[int, socket.socket]:
    """A domain that nothing on this machine uses, and the socket that keeps it ours until it is closed."""
    for domain_id in random.sample(PRIVATE_IDS, len(PRIVATE_IDS)):
        first_port = 7400 + 250 * domain_id  # DDS gives each domain 250 ports; participants take them from the 10th up.
        if str(domain_id) == os.environ.get("ROS_DOMAIN_ID"):
            continue
        try:
            for port in range(first_port + 10, first_port + 74, 2):
                _bind(port).close()
            return domain_id, _bind(first_port + 249)
        except OSError:
            continue
    raise SagaError(f"ROS domains {PRIVATE_IDS[0]} to {PRIVATE_IDS[-1]} are all in use; stop some other graph")


@contextmanager
def private() -> Iterator[int]:
    """Within the block, new ROS contexts and child processes are in a domain of their own on localhost."""
    domain_id, reservation = reserve()
    settings = localhost_settings(domain_id)
    before = {name: os.environ[name] for name in settings if name in os.environ}
    os.environ.update(settings)
    try:
        yield domain_id
    finally:
        reservation.close()
        for name in settings:
            os.environ.pop(name, None)
        os.environ.update(before)


def _bind(port: int) -> socket.socket:
    bound = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
    try:
        bound.bind(("127.0.0.1", port))
    except OSError:
        bound.close()
        raise
    return bound


def _profile(name: str) -> str:
    return str(Path(__file__).with_name("profiles") / f"{name}.xml")
