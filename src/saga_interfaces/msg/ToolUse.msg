# Which tool and action moved an object in front of the iCub.

uint8 RECOGNIZED=0
uint8 UNSURE=1
uint8 NOTHING_MOVED=2

std_msgs/Header header           # That of the after image.
builtin_interfaces/Time started  # The stamp of the last still frame before.
uint8 status
string text                      # For people: "ruler, pull", or why there is no answer.
string tool                      # Empty unless RECOGNIZED.
string action                    # Empty unless RECOGNIZED.
string viewpoint                 # Whose left and right the action's name means: "operator" or "robot".
float32 confidence               # The chance that the likeliest answer is right as a whole.
bool calibrated                  # False for the paper's own checkpoints.
string[] tools                   # These four are empty where the model was not asked.
float32[] tool_probabilities
string[] actions
float32[] action_probabilities
