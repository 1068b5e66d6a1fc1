"""The files of a bag, indexed in the order of recording.

The readers of `rosbags` and `mcap` stop at a file's first damage, or sort by time, which shuffles a recording whose
clock jumped back. These keep the order and every message that is still whole. Messages are decoded by `rosbags`.
"""
