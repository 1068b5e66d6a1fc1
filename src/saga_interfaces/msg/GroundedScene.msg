# The fused cloud of one snapshot, with a subtask's heat.

std_msgs/Header header  # The snapshot's stamp, and the fixed frame.
string goal_id          # Set by the executive: the goal under which the policy may act on it.
float32[] points        # x, y, z of each point.
float32[] heat          # Eight numbers a point, from 0 to 1, in the order that Prompt.msg lists the roles.
float32[] motion        # The motion phrase's embedding; empty when there is none.
string encoder          # The Hugging Face id of the model that `motion` comes from.
Match[] matches
