"""cnnviz: look inside a convolutional network."""
