"""The largest input that is accepted."""

from mpimutsel.errors import InputError

# The sampler counts tips in 16 bits.
MAX_TAXA = 65_000
MAX_SITES = 5_000_000


def check_size(taxa: int, sites: int = 0) -> None:
    if taxa > MAX_TAXA:
        raise InputError(f"{taxa:,} taxa are over the limit of {MAX_TAXA:,}.")
    if sites > MAX_SITES:
        raise InputError(f"{sites:,} codons per sequence are over the limit of {MAX_SITES:,}.")


def require_memory(needed: float, purpose: str) -> None:
    """Refuse work that needs more bytes than this machine has free."""
    import psutil

    free = psutil.virtual_memory().available
    if needed > free:
        raise InputError(
            f"{purpose} needs at least {needed / 1e6:,.0f} MB of memory, but {free / 1e6:,.0f} MB are free."
        )
