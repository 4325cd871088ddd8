"""Drive a two-armed robot from a headset's browser and record a LeRobot dataset."""
