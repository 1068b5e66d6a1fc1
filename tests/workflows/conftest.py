import shutil
import subprocess

import pytest


@pytest.fixture(scope="session")
def isolated():
    """What to put before a command that listens on every interface, so that it has loopback alone."""
    prefix = ["unshare", "-rn", "sh", "-c", 'ip link set lo up && exec "$@"', "sh"]
    if not shutil.which("unshare") or subprocess.run([*prefix, "true"]).returncode:
        pytest.skip("needs network namespaces and iproute2")
    return prefix
