import pytest
import yaml

from saga_bringup import configuration, description
from saga_core.errors import SagaError

SLOW = "driver:\n  ros__parameters:\n    limits:\n      hand_speed_mps: 0.1\n"


def prepared(folder, name="spot", text=None, **given):
    """Each node's parameters."""
    if text is not None:
        given["config"] = str(folder / "mine.yml")
        (folder / "mine.yml").write_bytes(text if isinstance(text, bytes) else text.encode())
    graph = description.load(name)
    nodes = [p.executable for p in configuration.prepare(graph, graph.values(given), folder) if p.is_node]
    return {node: yaml.safe_load((folder / f"{node}.yaml").read_text())["/**"]["ros__parameters"] for node in nodes}


@pytest.mark.parametrize("name", description.modules_of("graphs"))
def test_every_graph_has_its_launch_and_parameter_files(name):
    config = description.config_file(f"{name}.yaml")
    assert description.load(name).name == name and configuration.read(config)
    assert f'"{name}"' in (config.parents[1] / f"launch/{name}.launch.py").read_text()


def test_a_real_robot_is_only_watched_by_default(tmp_path):
    driver = prepared(tmp_path, hostname="127.0.0.1")["driver"]
    assert (driver["enable_motion"], driver["allow_simulation_only"], "simulator" in driver) == (False, False, False)
    assert prepared(tmp_path, sim="True")["driver"]["enable_motion"]


def test_two_machines_share_a_graph_and_a_parameter_file(tmp_path):
    text = SLOW + "grounding: {ros__parameters: {patience_sec: 20}}"
    robot = prepared(tmp_path, "fsd", text, sim="true", machine="robot")
    workstation = prepared(tmp_path, "fsd", text, machine="workstation")
    assert list(workstation) == ["grounding", "reasoner"] and not robot.keys() & workstation.keys()
    assert robot | workstation == prepared(tmp_path, "fsd", text, sim="true")


def test_a_replay_has_no_driver_and_runs_on_simulated_time(tmp_path):
    nodes = prepared(tmp_path, "replay", bag="bag")
    on_simulated_time = {name: parameters["use_sim_time"] for name, parameters in nodes.items()}
    assert on_simulated_time == {"player": False, "grounding": True, "policy": True, "executive": True}


@pytest.mark.parametrize(
    "text",
    [
        SLOW,
        "\ufeff" + SLOW.replace("\n", "\r\n"),
        SLOW.encode("utf-16"),
        "/**/" + SLOW,
        "/rex/" + SLOW,
        "rex: {driver: {ros__parameters: {limits.hand_speed_mps: 0.1}}}\npolicy:\n  ros__parameters:\n",
    ],
)
def test_a_users_file_is_put_over_the_shipped_one(tmp_path, text):
    driver = prepared(tmp_path, text=text, sim="true")["driver"]
    assert (driver["limits.hand_speed_mps"], driver["fixed_frame"]) == (0.1, "odom")


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        (SLOW.replace("driver", "drivr"), "the nodes are"),
        (SLOW.replace("ros__", "ros_"), "ros__parameters"),
        (SLOW.replace("  ", "\t"), "not YAML"),
        (SLOW.replace("0.1", ""), "cannot be None"),
        (SLOW + "      hand_speed_mps: 0.4\n", "twice"),
        ("/**: {ros__parameters: {enable_motion: true}}", "launch arguments"),
        ("just words", "ros__parameters"),
    ],
)
def test_a_file_that_would_not_take_effect_is_refused(tmp_path, text, reason):
    with pytest.raises(SagaError, match=reason) as refusal:
        prepared(tmp_path, text=text, hostname="127.0.0.1")
    assert "\n" not in str(refusal.value)
