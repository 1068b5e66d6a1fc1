"""Talking to a running executive."""
