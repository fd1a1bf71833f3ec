"""What a user starts: each command of `gac`, as a function that takes a `Session`."""

from gac.flows.evaluation import Evaluation, evaluate
from gac.flows.execution import Summary
from gac.flows.exporting import export_graph, export_mot
from gac.flows.labelling import import_labels
from gac.flows.processing import backfill, run, score
from gac.flows.session import Session
from gac.flows.training import train

__all__ = [
    "Evaluation",
    "Session",
    "Summary",
    "backfill",
    "evaluate",
    "export_graph",
    "export_mot",
    "import_labels",
    "run",
    "score",
    "train",
]
