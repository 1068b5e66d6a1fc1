# The executive's permission to move, sent at 10 Hz. The robot stops when it changes or falls silent.

std_msgs/Header header  # Now, and the fixed frame.
string goal_id          # Empty while nothing may move. An id that has ended is never used again.
float32[] avoid         # x, y, z of each point to keep clear of; the same for as long as the goal lasts.
