"""The simulated robot, and a scripted operator to drive it."""
