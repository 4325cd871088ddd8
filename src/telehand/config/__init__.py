"""The typed configuration, and reading it from files."""
