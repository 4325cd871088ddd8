"""Sockets behind small interfaces."""
