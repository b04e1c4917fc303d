"""How the sampler shares out ranks and bounds its memory. `check` asks without loading any kernel."""

from mpimutsel.data.dataset import Dataset
from mpimutsel.settings import Settings

_MOST_SAMPLES = 1024
_SAMPLE_BYTES = 80e6
# Roughly the part of a sweep that more ranks do not shorten.
_SERIAL_SHARE = 0.2


def chain_teams(chains: int, ranks: int) -> int:
    """Into how many teams the ranks should split, each taking its chains in turn, to finish soonest."""

    def duration(teams: int) -> float:
        return -(-chains // teams) * (_SERIAL_SHARE + (1 - _SERIAL_SHARE) / (ranks // teams))

    return min(range(1, min(chains, ranks) + 1), key=duration)


def _sample_bytes(data: Dataset) -> int:
    return 4 * (22 * data.sites + data.tree.nodes)


def samples_per_chain(chains: int, data: Dataset) -> int:
    """The most whole states that a chain keeps: an even number."""
    return 2 * max(2, int(min(_MOST_SAMPLES, _SAMPLE_BYTES / _sample_bytes(data))) // (2 * chains))


def bytes_per_rank(settings: Settings, data: Dataset, ranks: int) -> int:
    """An estimate for the root, which gathers all chains for a checkpoint, beyond the program and the data."""
    chains = settings.mcmc.chains
    teams = chain_teams(chains, ranks)
    share, own_chains = 1 / (ranks // teams), -(-chains // teams)
    # Neighbours in the alignment seldom differ more often than a history changes.
    changes = int((data.codons[:, 1:] != data.codons[:, :-1]).sum()) + 4 * data.sites
    has_own_profiles = settings.parts.profiles in ("rigid", "flexible", "fixed")
    chain = 18 * changes + data.sites * (5000 if has_own_profiles else 400)
    workshop = 18 * changes + data.sites * (600 + 2 * data.tree.nodes)
    stored = chains * (12 * changes + 400 * data.sites + samples_per_chain(chains, data) * _sample_bytes(data))
    return int(share * (workshop + own_chains * chain) + (2 + 1 / ranks) * stored)
