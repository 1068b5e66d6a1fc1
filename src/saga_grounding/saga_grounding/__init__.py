"""CLIP-family features, prompts and role heatmaps."""
