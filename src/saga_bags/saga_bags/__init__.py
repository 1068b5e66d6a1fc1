"""Reading, playing and recording rosbags."""
