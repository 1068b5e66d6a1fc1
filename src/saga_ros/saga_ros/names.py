"""SAGA's own topics, services and actions, relative to the graph's namespace."""

CHUNKS = "saga/chunks"
HEARTBEAT = "saga/heartbeat"
SCENE = "saga/scene"
DRIVER_STATUS = "saga/driver_status"
FAILURES = "saga/failures"
ATTENDANCE = "saga/attendance"
PATH = "saga/path"
REASONING = "saga/reasoning"
SUGGESTION = "saga/suggestion"
HEAT_CLOUD = "saga/heat/points"
HEAT_IMAGE = "saga/heat/{camera}/image"

GROUND = "saga/ground"
REASON = "saga/reason"
CHECK_TASK = "saga/check_task"
CONFIRM = "saga/confirm"
STOP = "saga/stop"
RESET_SCENE = "saga/reset_scene"
EXECUTE_TASK = "saga/execute_task"

DIAGNOSTICS = "/diagnostics"
CLICKED_POINT = "/clicked_point"

HEARTBEAT_SEC = 0.1
HEARTBEAT_TIMEOUT_SEC = 0.5
"""A goal whose heartbeat has not been heard for this long is over."""
