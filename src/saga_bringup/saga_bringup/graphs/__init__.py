"""Graphs, one a module, each described once in its `GRAPH`."""
