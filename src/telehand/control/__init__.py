"""The control program: turns headset input into robot actions."""
