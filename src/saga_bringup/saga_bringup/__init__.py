"""Graphs, launch files, demos and the saga command."""
