"""The recorder program: turns observations and actions into episodes."""
