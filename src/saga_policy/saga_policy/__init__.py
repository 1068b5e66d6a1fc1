"""The diffusion policy, its training and its shipped weights."""

from pathlib import Path

SHIPPED = Path(__file__).parent / "weights" / "spot.safetensors"
