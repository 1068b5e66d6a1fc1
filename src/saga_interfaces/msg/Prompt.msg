# Binds a role to an entity: in words, by a click when `camera` is set, or by an embedding that `text` only names.

string role  # grasp, place, function, direct_contact, indirect_contact, avoid, walk_to or step_on
string text
string camera
int32 u
int32 v
Embedding embedding
