"""From a model's reasoning about an image to a grasp and a path."""
