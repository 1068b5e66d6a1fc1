"""Reading and playing rosbags."""
