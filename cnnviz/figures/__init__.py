"""Colours, colour scales and charts."""
