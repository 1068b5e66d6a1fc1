"""The files of a bag, indexed in the order of recording.

Records are parsed by `mcap`, `rosbags` and `sqlite3`, and messages are decoded by `rosbags`. The walk from record to
record is ours: those libraries' readers stop at a file's first damage, and `rosbags` sorts by time, which shuffles a
recording whose clock jumped back.
"""
