"""MuJoCo scenes, tasks, scripted experts and Spot's gRPC API."""
