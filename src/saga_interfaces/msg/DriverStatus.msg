# What the driver knows of the robot, sent at 10 Hz.

std_msgs/Header header  # When the poses were measured, and the fixed frame.
geometry_msgs/Pose body
geometry_msgs/Pose hand
float64 gripper_open    # 0 when shut on nothing, 1 when wide open.
bool holding            # The robot reports something in its gripper.
bool needs_to_stand     # The next goal's first chunk powers the robot on and stands it. Plan again once this is false.

bool simulated
bool accepts_simulation_only  # Chunks marked simulation_only may move this robot.

# Why the robot would not follow a new goal, such as MOTION_DISABLED; code 0 when it would.
Failure unavailable

# The last goal that the driver gave up, and why. Kept until the next one fails.
string failed_goal_id
Failure failure
