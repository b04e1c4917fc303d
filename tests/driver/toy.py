"""The command line with a small method in the sampler's place, so that tests of the driver compile nothing.

The variable TOY holds JSON that makes it slow or faulty.
"""

import json
import os
import sys
import time
from unittest.mock import patch

import numpy as np

from mpimutsel import cli
from mpimutsel.driver.methods import METHODS, Procedure
from mpimutsel.fit import Fit
from mpimutsel.inference.method import Progress
from mpimutsel.store.files import replacing

PROCEDURE = Procedure("tests.driver.toy:Toy", "tests.driver.toy:bytes_per_rank", "tests.driver.toy:write")


def option(name, default=None):
    return json.loads(os.environ.get("TOY", "{}")).get(name, default)


def dawdle(phase):
    if option(phase):
        print(f"toy {phase}", flush=True)
        time.sleep(option(phase))


class Toy:
    """Each step's value depends on the seed, every site and every earlier step."""

    def __init__(self, settings, dataset, team):
        dawdle("constructor")
        self.seed, self.draws, self.team = settings.seed, settings.mcmc.draws, team.split(0)
        self.sites = np.array(team.block(np.ones(dataset.sites)), np.int64)
        self.is_faulty = team.rank in option("failing_ranks", ()) or dataset.sites == option("failing_sites")
        self.values = []

    @property
    def steps(self):
        return len(self.values)

    @property
    def finished(self):
        return self.steps >= self.draws

    def advance(self, steps):
        for _ in range(min(steps, self.draws - self.steps)):
            if self.is_faulty and self.steps == 3:
                raise ZeroDivisionError("the toy broke")
            total = np.array([np.sum((self.sites + 3) * (sum(self.values) + self.seed + 1) % 1009)])
            self.team.sum(total)
            self.values.append(int(total[0]))
            time.sleep(option("step", 0))

    def progress(self):
        return Progress("sampling", self.steps / self.draws, "toy")

    def save(self):
        facts = {"converged": self.finished, "verdict": f"The toy has {self.steps} draws."}
        return {"values": np.array(self.values)}, Fit({"tree_length": np.array([self.values], float)}, facts=facts)

    def load(self, state, fit):
        self.values = state["values"].tolist()


def bytes_per_rank(settings, dataset, ranks):
    return option("bytes", 10**6) // ranks


def write(checkpoint, folder):
    dawdle("results")
    summary = {"sites": checkpoint.data.sites, "taxa": len(checkpoint.data.taxa), **checkpoint.fit.facts}
    summary["parameters"] = {"tree_length": {"estimate": checkpoint.fit.trace["tree_length"].mean()}}
    with replacing(folder / "summary.json") as aside:
        aside.write_text(json.dumps(summary))


def main(words=None):
    with patch.dict(METHODS, mcmc=PROCEDURE):
        return cli.main(words)


if __name__ == "__main__":
    sys.exit(main())
