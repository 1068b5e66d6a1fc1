import queue
import tempfile
from pathlib import Path

import pytest
from ament_index_python.packages import get_package_share_path, get_packages_with_prefixes

from saga_ros import domains

from . import scenarios

REASON = "needs a full ROS 2 installation; test_up.py runs the same scenarios without one"
pytest.importorskip("launch_ros", reason=REASON)
launch_pytest = pytest.importorskip("launch_pytest", reason=REASON)
launch = pytest.importorskip("launch", reason=REASON)
if "saga_bringup" not in get_packages_with_prefixes():
    pytest.skip("needs the workspace built by colcon, and sourced", allow_module_level=True)


def including(name, arguments):
    path = get_package_share_path("saga_bringup") / f"launch/{name}.launch.py"
    source = launch.launch_description_sources.PythonLaunchDescriptionSource(str(path))
    included = launch.actions.IncludeLaunchDescription(source, launch_arguments=arguments.items())
    return launch.LaunchDescription([included, launch_pytest.actions.ReadyToTest()])


@pytest.fixture(scope="class")
def temporary():
    with tempfile.TemporaryDirectory() as name, pytest.MonkeyPatch.context() as patch:
        patch.setattr(tempfile, "tempdir", name)
        yield Path(name)


@launch_pytest.fixture(scope="class")
def spot(temporary):
    return including("spot", scenarios.ARGUMENTS)


@pytest.fixture
def truth(temporary, launch_context):
    return scenarios.connect(temporary, lambda: launch_context.is_shutdown and pytest.fail("the graph ended"))


@pytest.mark.launch(fixture=spot)
class TestSpot(scenarios.SpotScenarios):
    pass


@pytest.fixture(scope="class")
def reserved():
    """The domains that the launch file takes."""
    taken, reserve = queue.Queue(), domains.reserve
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(domains, "reserve", lambda: taken.put(domain := reserve()) or domain)
        yield taken


@launch_pytest.fixture(scope="class")
def replay(temporary, reserved):
    return including("replay", scenarios.replay_arguments(temporary))


@pytest.mark.launch(fixture=replay)
class TestReplay:
    def test_it_predicts_chunks_on_the_bags_time_in_a_domain_of_its_own(self, reserved, launch_context):
        scenarios.check_replay(reserved.get(timeout=10)[0], lambda: launch_context.is_shutdown)
