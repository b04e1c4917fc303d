"""How the sampler shares out ranks and bounds its memory. `check` asks without loading any kernel."""

from mpimutsel.data.dataset import Dataset
from mpimutsel.settings import Settings

# Pairs of a number of whole states, and the bytes that so many may take.
_SAMPLE_BUDGETS = ((1024, 24e6), (512, 80e6))
# Roughly the part of a sweep that more ranks do not shorten.
_SERIAL_SHARE = 0.2


def chain_teams(chains: int, ranks: int) -> int:
    """Into how many teams the ranks should split, each taking its chains in turn, to finish soonest."""

    def duration(teams: int) -> float:
        return -(-chains // teams) * (_SERIAL_SHARE + (1 - _SERIAL_SHARE) / (ranks // teams))

    return min(range(1, min(chains, ranks) + 1), key=duration)


def _sample_bytes(data: Dataset) -> int:
    return 88 * data.sites + 8 * data.tree.nodes


def samples_per_chain(chains: int, data: Dataset) -> int:
    """The most whole states that a chain keeps: an even number."""
    samples = max(min(count, room / _sample_bytes(data)) for count, room in _SAMPLE_BUDGETS)
    return 2 * max(2, int(samples) // (2 * chains))


def bytes_per_rank(settings: Settings, data: Dataset, ranks: int) -> int:
    """An estimate for the root, which gathers all chains for a checkpoint, beyond the program and the data."""
    chains = settings.mcmc.chains
    teams = chain_teams(chains, ranks)
    share, own_chains = 1 / (ranks // teams), -(-chains // teams)
    # Neighbours in the alignment seldom differ more often than a history changes.
    changes = int((data.codons[:, 1:] != data.codons[:, :-1]).sum()) + 4 * data.sites
    fixed = settings.fixed
    if fixed.branch_lengths is True:
        changes = max(changes, int(data.sites * data.tree.length[1:].sum() * max(fixed.omega or 1, 1)))
    has_own_profiles = settings.parts.profiles in ("rigid", "flexible", "fixed")
    chain = 18 * changes + data.sites * (5000 if has_own_profiles else 400)
    # A Dirichlet process offers about twice its granularity in new components.
    components = int(6000 * (fixed.granularity or 0) + 200 * (fixed.omega_granularity or 0))
    # Each rank of a team has a copy of those, and of all sites' statistics.
    copies = own_chains * (components + (400 * data.sites if share < 1 else 0))
    workshop = 18 * changes + data.sites * (600 + 2 * data.tree.nodes)
    # One site's regions, in a sweep that puts events on every branch.
    regions = 1500 * data.tree.nodes
    stored = chains * (12 * changes + 400 * data.sites + samples_per_chain(chains, data) * _sample_bytes(data))
    return int(share * (workshop + own_chains * chain) + copies + (2 + 1 / ranks) * stored + regions)
