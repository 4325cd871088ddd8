"""A user's own robot, from a URDF or MJCF file."""
