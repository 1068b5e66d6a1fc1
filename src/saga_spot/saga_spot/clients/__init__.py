"""Listening to a running graph."""
