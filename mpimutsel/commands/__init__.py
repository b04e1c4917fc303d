"""The commands. Each is a row of this table and a module of the same name, which holds

- the documented Python function, also of that name, which becomes `mpimutsel.<name>`;
- `add_arguments(parser)`;
- `main(arguments)`, which calls the function and prints what it returns.

The modules import numpy and all else that is slow inside their functions, so that `--help` answers at once.
"""

from typing import NamedTuple


class Command(NamedTuple):
    summary: str
    parallel: bool = False
    """Whether all ranks take part, and the command has --ranks. Under a launcher, any other runs on rank 0 alone."""


COMMANDS = {
    "run": Command("Fit a model, or resume what the output folder holds, and write the results", parallel=True),
    "check": Command("Read and validate everything, and say what was understood and how much memory is needed"),
    "loglik": Command("Print the log-likelihood of the values under `fixed` and the tree's lengths", parallel=True),
    "compare": Command("Estimate log Bayes factors between models", parallel=True),
    "status": Command("Show a run's progress, time left and verdict"),
    "batch": Command("Fit many genes, and gather their results in one table", parallel=True),
    "scaling": Command("Measure how a step's time falls with more ranks, and recommend a count", parallel=True),
    "report": Command("Write a run's results again, finished or not, or lay several runs side by side"),
    "score": Command("Print the selection coefficient of every point mutation of one sequence"),
    "export": Command("Write a run's results for IQ-TREE, phydms, BayesCode or Tracer"),
    "simulate": Command("Simulate alignments from the values under `fixed`, or from a run's draws"),
}
