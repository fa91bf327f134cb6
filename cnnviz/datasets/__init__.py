"""Labelled data to train and measure networks on."""
