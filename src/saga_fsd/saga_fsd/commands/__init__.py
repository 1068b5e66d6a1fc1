"""The parts of `saga fsd` that need no simulator."""
