# Actions that follow from one observation. Action k is due at header.stamp + (k + 1) * step_sec.

std_msgs/Header header  # The observation's stamp, and the fixed frame.
string goal_id          # Only the goal in the executive's heartbeat moves the robot.
float64 step_sec
bool simulation_only    # Its source was proven only in simulation.

# 21 numbers an action: the body's pose and the hand's (each a position, an x axis and a y axis),
# then gripper_closed, walk and done, which are true above 0.5.
float64[] vectors
