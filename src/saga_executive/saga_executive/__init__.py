"""Turns instructions into subtasks and sees them through."""
