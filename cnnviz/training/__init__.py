"""Training and measuring networks."""

from cnnviz.training.evaluation import Examples, Report, calibrate, evaluate
from cnnviz.training.folding import fold_batch_norm
from cnnviz.training.loop import Progress, Settings, train

__all__ = ["Examples", "Progress", "Report", "Settings", "calibrate", "evaluate", "fold_batch_norm", "train"]
