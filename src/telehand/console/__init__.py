"""The console: a page for the person at the desk, and the server behind it."""
