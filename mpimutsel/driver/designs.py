"""What to simulate: the values that the settings give, or a run's draws."""

from pathlib import Path

import numpy as np

from mpimutsel.data.genetic_code import AMINO_ACIDS, genetic_code
from mpimutsel.data.limits import require_memory
from mpimutsel.data.omega_table import read_site_omega
from mpimutsel.data.profile_table import read_profiles
from mpimutsel.data.reading import read_dataset, read_tree_alone
from mpimutsel.errors import InputError
from mpimutsel.process.parameters import Parameters
from mpimutsel.results.draws import evenly_spaced, sample_count, sampled_state
from mpimutsel.results.replicates import Design
from mpimutsel.results.run import open_run
from mpimutsel.settings import Settings

_SETTINGS_WITH_A_RUN = {"output", "seed", "simulate"}
# Every substitution is simulated, so a tree in years would never end.
_MOST_CHANGES_ON_A_BRANCH = 1e5
_BYTES_PER_SITE = 2000


def design_from_run(folder: Path | str, settings: Settings) -> Design:
    """The replicates' truths are spread evenly over the run's stored draws."""
    usual = Settings()
    changed = [key for key in Settings.model_fields if getattr(settings, key) != getattr(usual, key)]
    if ignored := [key for key in changed if key not in _SETTINGS_WITH_A_RUN]:
        raise InputError(f"With --from, the run gives all values, so {', '.join(ignored)} would be ignored.")
    run = open_run(folder)
    sites = _first_sites(settings, {"the run": run.data.sites})
    samples = evenly_spaced(sample_count(run.fit), settings.simulate.replicates)
    truths = [sampled_state(run.fit, sample).at_sites(slice(sites)) for sample in samples]
    data, model, bin_width = run.data, run.settings.full_model_name, run.settings.results.bin_width
    return Design(model, data.code, data.tree, data.taxa, data.tree_to_write(), truths, bin_width)


def design_from_values(settings: Settings) -> Design:
    """An alignment gives only its taxa and its number of sites."""
    assert settings.tree, "load_settings requires it"
    fixed, sizes = settings.fixed, {}
    if fixed.branch_lengths == "proportional":
        raise InputError("fixed.branch_lengths: simulation fits no scale. It reads lengths as mutations per codon.")
    if settings.alignment:
        data = read_dataset(settings.alignment, settings.tree, settings.genetic_code, settings.stop_codons)
        tree, taxa, user_tree, sizes["alignment"] = data.tree, data.taxa, data.tree_to_write(), data.sites
    else:
        tree, taxa, user_tree = read_tree_alone(settings.tree)
    profiles, omega = np.full((1, len(AMINO_ACIDS)), 1 / len(AMINO_ACIDS)), np.array([fixed.omega or 1.0])
    if settings.simulate.site_omega:
        omega = read_site_omega(settings.simulate.site_omega)
        sizes["simulate.site_omega"] = len(omega)
    if fixed.profiles:
        profiles = read_profiles(fixed.profiles, None)
        if len(profiles) > 1:
            # Read again as a table of sites, whose rows may come in any order.
            profiles, sizes["fixed.profiles"] = read_profiles(fixed.profiles, len(profiles)), len(profiles)
    sites, lengths = _first_sites(settings, sizes), tree.given_lengths()
    if lengths.max() * max(omega.max(), 1) > _MOST_CHANGES_ON_A_BRANCH:
        raise InputError(
            f"A branch of length {lengths.max():g}, with omega up to {omega.max():g}, has too many changes to "
            "simulate. Lengths are read as mutations per codon."
        )
    require_memory(sites * (len(taxa) + _BYTES_PER_SITE), "Simulating one alignment")
    log_profiles = np.resize(np.log(profiles), (sites, len(AMINO_ACIDS)))
    truth = Parameters(np.array(fixed.rho), np.array(fixed.phi), lengths, log_profiles, np.resize(omega, sites))
    code = genetic_code(settings.genetic_code)
    return Design(settings.full_model_name, code, tree, taxa, user_tree, [truth], settings.results.bin_width)


def _first_sites(settings: Settings, sizes: dict[str, int]) -> int:
    """How many to simulate, given the number of sites that each input has."""
    wanted, have = settings.simulate.sites, ", ".join(f"{source} has {size}" for source, size in sizes.items())
    if len(set(sizes.values())) > 1:
        raise InputError(f"The numbers of sites differ: {have}.")
    if wanted is None:
        if not sizes:
            raise InputError("simulate.sites: needed, since nothing else gives the number of sites. Use --sites.")
        return min(sizes.values())
    if wanted > min(sizes.values(), default=wanted):
        raise InputError(f"simulate.sites: is {wanted}, but {have}.")
    return wanted
