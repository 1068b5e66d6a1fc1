"""Collection, evaluation and replay."""
