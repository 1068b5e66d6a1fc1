"""Grounding and the policy over a recorded bag, compared with what the robot did."""
