"""Training and measuring networks."""

from cnnviz.training.evaluation import Report, calibrate, outputs, report_on, scores
from cnnviz.training.fitting import fit
from cnnviz.training.folding import fold_batch_norm
from cnnviz.training.loop import snapshot, train
from cnnviz.training.run import Outcome, Point, Run, Setup
from cnnviz.training.settings import Settings
