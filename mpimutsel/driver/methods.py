"""The table of methods."""

from typing import NamedTuple


class Procedure(NamedTuple):
    """Each entry is `module:name`, for `pkgutil.resolve_name` to import when it is needed."""

    method: str
    """A `Method`."""
    memory: str
    """`bytes_per_rank(settings, dataset, ranks)`, for the hungriest rank. Its module must not import numba."""
    writer: str = "mpimutsel.results.write:write_results"
    """`write(checkpoint, folder)`, which the root calls after the last checkpoint."""


_SAMPLER_MEMORY = "mpimutsel.inference.sampler_memory:bytes_per_rank"
_LANDSCAPE_MEMORY = "mpimutsel.inference.landscape_memory:bytes_per_rank"
METHODS = {
    "mcmc": Procedure("mpimutsel.inference.sampler:Sampler", _SAMPLER_MEMORY),
    "integrate": Procedure(
        "mpimutsel.inference.integrator:Integrator", _SAMPLER_MEMORY, "mpimutsel.results.comparison:write_integration"
    ),
    "optimize": Procedure("mpimutsel.inference.optimizer:Optimizer", _LANDSCAPE_MEMORY),
    "anneal": Procedure("mpimutsel.inference.annealer:Annealer", _LANDSCAPE_MEMORY),
}
