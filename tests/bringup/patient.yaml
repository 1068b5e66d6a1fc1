# Lets the shared graph work on a machine that is busy with other things.
driver:
  ros__parameters:
    depth_age_sec: 10.0
    limits: {chunk_age_sec: 10.0, state_age_sec: 5.0, hand_tracking_m: 0.5}
grounding:
  ros__parameters:
    patience_sec: 60.0
policy:
  ros__parameters:
    stale_sec: 10.0
executive:
  ros__parameters:
    timeouts: {looking_sec: 120.0, grounding_sec: 240.0, silence_sec: 15.0}
