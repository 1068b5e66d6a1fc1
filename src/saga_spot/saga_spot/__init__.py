"""Spot's kinematics and its driver."""

import os

os.environ.setdefault("GRPC_VERBOSITY", "NONE")  # gRPC would print each failure that we explain in one line.
