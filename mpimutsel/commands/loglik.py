"""`mpimutsel loglik`."""

import math
from argparse import Namespace
from pathlib import Path
from typing import Any

from mpimutsel.commands.options import add_settings, call_with_settings
from mpimutsel.parallel.launcher import launch


def loglik(settings_file: Path | str | None = None, **settings: Any) -> float:
    """The exact log-likelihood of the values under `fixed` and the tree's lengths, read as mutations per codon.

    Prints what it read. Under mpiexec or srun, call it on every rank; they share the sites, and all get the result.
    """
    import numpy as np

    from mpimutsel.data.zero_lengths import require_possible
    from mpimutsel.driver.inputs import read_inputs, settings_for
    from mpimutsel.driver.log import Log
    from mpimutsel.parallel.world import all_ranks

    with all_ranks() as team:
        chosen = team.on_root(lambda: settings_for("loglik", settings_file, settings))
        inputs = team.on_root(lambda: read_inputs(chosen))
        data, fixed = inputs.data, chosen.fixed
        lengths = data.tree.given_lengths()
        Log(team.is_root).say("\n".join([*data.notes, "The tree's lengths are read as mutations per codon."]))

        from mpimutsel.likelihood.pruning import site_log_likelihoods

        require_possible(data, lengths)
        sites = team.block(np.ones(data.sites))
        profiles = inputs.tables.get("fixed.profiles")
        log_profiles = np.zeros((len(sites), 20)) if profiles is None else np.log(profiles[sites.start : sites.stop])
        omega = np.full(len(sites), fixed.omega or 1.0)
        mine = site_log_likelihoods(data, lengths, np.array(fixed.rho), np.array(fixed.phi), log_profiles, omega, sites)
        return team.share(math.fsum(value for block in team.gather(mine) for value in block))


add_arguments = add_settings


def main(arguments: Namespace) -> None:
    value = call_with_settings(loglik, arguments)
    if launch().rank == 0:
        print(f"{value:.6f}")
