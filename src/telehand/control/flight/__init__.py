"""The flight recorder: the last minutes of control, which replay offline to the same commands."""
