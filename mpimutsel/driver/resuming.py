"""Deciding whether an output folder holds the run that is asked for."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np

from mpimutsel.driver.inputs import Inputs, output_folder, settled_seed
from mpimutsel.errors import InputError
from mpimutsel.settings import Settings
from mpimutsel.settings.keys import KEYS, PATH_KEYS
from mpimutsel.store.checkpoint import Checkpoint, has_checkpoint, read_checkpoint
from mpimutsel.store.folder import require_vacant

WITHOUT_EFFECT = PATH_KEYS | {"checkpoint_every", "time_limit", "simulate"}
"""Keys that change no result. Files may move, since it is their contents that are compared."""
REVISABLE = {
    *("mcmc.min_ess", "mcmc.max_rhat", "mcmc.draws", "mcmc.max_draws"),
    *("compare.error", "compare.max_sweeps"),
    *("optimize.tolerance", "optimize.max_passes", "anneal.final_cycles"),
    *(key for key in KEYS if key.startswith("results.")),
}
"""Keys that may change in the course of a run. A finished run then goes on, or writes its results again."""


def earlier_checkpoint(settings: Settings, inputs: Inputs) -> Checkpoint | None:
    """The checkpoint to go on from, or None if the output folder is free. Anything else in it is refused."""
    folder = output_folder(settings)
    if not has_checkpoint(folder):
        require_vacant(folder)
        return None
    earlier = read_checkpoint(folder)
    refuse_changes(settings, earlier, _changed_files(earlier, inputs))
    return earlier


def refuse_changes(settings: Settings, earlier: Checkpoint, changed_files: Iterable[str] = ()) -> None:
    """Name all that would make this another run than the one that was begun."""
    changes = changed_settings(earlier.settings, with_seed(settings, earlier))
    conflicts = [f"{key}: was {old}, is now {new}." for key, (old, new) in changes.items() if key not in REVISABLE]
    conflicts += [f"{key}: the contents have changed." for key in changed_files]
    if conflicts:
        advice = "It is left as it was. Undo the changes to resume it, or choose another output folder."
        raise InputError("\n  ".join([f"{settings.output} holds a different run:", *conflicts]) + f"\n{advice}")


def with_seed(settings: Settings, earlier: Checkpoint | None) -> Settings:
    """The user's seed, or else the stored one, or else a new one."""
    source = earlier.settings if earlier and settings.seed is None else settings
    return settings.model_copy(update={"seed": settled_seed(source)})


def changed_settings(old: Settings, new: Settings) -> dict[str, tuple[Any, Any]]:
    """The old and new value of each key that matters and differs."""
    before, after = (dict(_dotted(settings.model_dump())) for settings in (old, new))
    return {key: (before[key], value) for key, value in after.items() if before[key] != value}


def _dotted(section: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in section.items():
        if prefix + name in WITHOUT_EFFECT:
            continue
        if isinstance(value, Mapping):
            yield from _dotted(value, f"{prefix}{name}.")
        else:
            yield prefix + name, "unset" if value is None else value


def _changed_files(earlier: Checkpoint, inputs: Inputs) -> Iterator[str]:
    old, new = earlier.data, inputs.data
    if old.taxa != new.taxa or not _same((old.codons, new.codons), (old.codon_sets, new.codon_sets)):
        yield "alignment"
    # Other sequences are reason enough for the pruned tree to differ.
    if old.taxa == new.taxa and not _same(
        *((getattr(old.tree, part), getattr(new.tree, part)) for part in ("parent", "length", "taxon_node"))
    ):
        yield "tree"
    for key in earlier.tables | inputs.tables:
        if not _same((earlier.tables.get(key, ()), inputs.tables.get(key, ()))):
            yield key


def _same(*pairs: tuple[Any, Any]) -> bool:
    """Reading the same file on another machine may round its numbers differently."""
    return all(
        np.array_equal(old, new, equal_nan=True)
        or (np.shape(old) == np.shape(new) and np.allclose(old, new, rtol=1e-14, atol=0, equal_nan=True))
        for old, new in pairs
    )
