"""RViz skips a key that it does not know without a word. These are from its source, alike in Humble and Jazzy."""

import yaml

from saga_bringup import description
from saga_ros import names, topics

CONFIG = yaml.safe_load(description.config_file("saga.rviz").read_text())
MANAGER = CONFIG["Visualization Manager"]
PROPERTIES = {
    "TF": {"Marker Scale"},
    "PointCloud2": {"Topic", "Position Transformer", "Color Transformer", "Style", "Size (Pixels)"},
    "Image": {"Topic"},
    "DepthCloud": {"Depth Map Topic", "Depth Map Transport Hint", "Color Transformer"},
    "Path": {"Topic", "Line Style", "Line Width", "Color"},
    "MoveCamera": set(),
    "PublishPoint": {"Topic", "Single click"},
    "Orbit": {"Target Frame", "Distance", "Pitch", "Yaw"},
}
PLUGINS = {
    plugin["Class"].removeprefix("rviz_default_plugins/"): plugin
    for plugin in [*MANAGER["Displays"], *MANAGER["Tools"], MANAGER["Views"]["Current"]]
}


def test_rviz_knows_every_class_and_key():
    assert CONFIG.keys() <= {"Panels", "Visualization Manager", "Window Geometry"}
    assert all(plugin.keys() <= {"Class", "Name", "Enabled", *PROPERTIES[kind]} for kind, plugin in PLUGINS.items())
    assert all(display["Name"] and display["Enabled"] is True for display in MANAGER["Displays"])


def test_it_shows_our_topics_in_our_frames():
    latched = {"Depth": 1, "Reliability Policy": "Reliable", "Durability Policy": "Transient Local"}
    shown = {"PointCloud2": names.HEAT_CLOUD, "Image": names.HEAT_IMAGE.format(camera="hand"), "Path": names.PATH}
    assert all(PLUGINS[kind]["Topic"] == {"Value": topic, **latched} for kind, topic in shown.items())
    assert PLUGINS["DepthCloud"]["Depth Map Topic"] == topics.CameraTopics.spot("hand").depth
    assert PLUGINS["PublishPoint"]["Topic"] == {"Value": names.CLICKED_POINT}
    assert MANAGER["Global Options"]["Fixed Frame"] == topics.FrameNames.fixed
    assert PLUGINS["Orbit"]["Target Frame"] == topics.FrameNames.body


def test_a_named_robot_gets_its_namespace_and_frame(tmp_path):
    graph = description.load("spot")
    processes = graph.processes(graph.values({"sim": "true", "spot_name": "rex", "rviz": "true"}), tmp_path)
    (words,) = (" ".join(each.arguments) for each in processes if each.executable == "rviz2")
    assert "saga.rviz -f rex/odom --ros-args -r __ns:=/rex " in words
