"""The parts of the Evaluate page, which pages/evaluate.py puts together."""
