"""The exercises: skeletons, checks and grades."""
