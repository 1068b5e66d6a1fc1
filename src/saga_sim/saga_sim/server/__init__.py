"""Spot's gRPC API in front of a simulated world, for the unpatched SDK. Run it with `python -m saga_sim.server`."""
