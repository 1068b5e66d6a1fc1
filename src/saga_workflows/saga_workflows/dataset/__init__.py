"""Recordings, of any source, as training episodes."""
