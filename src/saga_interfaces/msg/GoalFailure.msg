# Sent once by a source of chunks that gives up a goal. The executive ends the task with it.

string goal_id
Failure failure
