"""Poses, cameras, subtasks, chunks, episodes and the safety gate."""
