# Sent at 2 Hz while the policy is active, and at once when it fails.

bool simulation_only  # Its checkpoint was proven only in simulation.

# The last goal that the policy gave up, and why. Kept until the next one fails.
string failed_goal_id
Failure failure
