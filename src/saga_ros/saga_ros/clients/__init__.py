"""Talking to a running graph from a command, a demo or a test."""
