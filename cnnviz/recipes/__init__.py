"""How each bundled model is rebuilt: its network, its targets, its loss and its score."""
