"""The diffusion policy, its training and its shipped weights."""
