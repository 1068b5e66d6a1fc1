# Where a role's prompt fits best. The place is only a guess unless `found` is true.

string role
string prompt
bool found
float32 confidence  # From 0 to 1.
string camera
int32 u
int32 v
geometry_msgs/Point point  # In the fixed frame.
