"""The WebXR node: serves the headset's page and publishes its input."""
