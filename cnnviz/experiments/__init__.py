"""Changing a network or its input, to see what follows."""
