"""Typed wire messages and their codecs."""
