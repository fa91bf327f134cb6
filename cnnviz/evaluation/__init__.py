"""Scoring a classifier on labelled pictures."""

from cnnviz.evaluation.results import Calibration, Evaluation, Mistake
from cnnviz.evaluation.scoring import score
