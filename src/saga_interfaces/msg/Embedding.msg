# A thing or a motion in an encoder's space, such as `saga tune` learns.

string encoder    # The Hugging Face id of the model that it belongs to.
float32[] vector  # Empty for none.
