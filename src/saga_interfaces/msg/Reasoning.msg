# The reasoner's last answer, for people.

string reasoner                      # Who answered.
string instruction
string[] relations                   # Its scene graph, three strings an edge: subject, predicate and object.
string reasoning
sensor_msgs/CompressedImage drawing  # The graph's things with the trace, and the plan, side by side.
