"""Numbered chains, shared out among teams of ranks."""

import numpy as np

from mpimutsel.data.dataset import Dataset
from mpimutsel.fit import Arrays, with_prefix, without_prefix
from mpimutsel.inference.chain import Chain
from mpimutsel.inference.sampler_memory import chain_teams
from mpimutsel.inference.workshop import Workshop
from mpimutsel.model.specification import Specification
from mpimutsel.parallel.team import Team

Pieces = dict[int, tuple[Arrays, Arrays]]
"""For each of a rank's chains: arrays that the chain's root holds, and arrays over the rank's own sites."""


class ChainPool:
    def __init__(
        self,
        chains: int,
        model: Specification,
        seed: tuple[int, ...],
        data: Dataset,
        team: Team,
        warmup: int | None = None,
    ) -> None:
        teams = chain_teams(chains, team.size)
        own_team = team.rank * teams // team.size
        self._team, self._count = team, chains
        self._workshop = Workshop(data, team.split(own_team))
        self.chains = {
            number: Chain(model, self._workshop, (*seed, number), warmup) for number in range(own_team, chains, teams)
        }
        """This rank's."""

    @property
    def chain_team(self) -> Team:
        """The ranks that work on this rank's chains."""
        return self._workshop.team

    def save(self) -> Arrays:
        """The state of all chains, on the root."""
        state: Arrays = {}
        for number, arrays in enumerate(self._gather({n: chain.save() for n, chain in self.chains.items()})):
            state |= with_prefix(f"chain{number}", arrays)
        return state

    def load(self, state: Arrays) -> None:
        for number, chain in self.chains.items():
            chain.load(without_prefix(f"chain{number}", state))

    def _gather(self, pieces: Pieces, axis: int = 0) -> list[Arrays]:
        """On the root, each chain's arrays, with the ranks' own joined along an axis."""
        is_root = self._workshop.team.is_root
        by_rank = self._team.gather({n: (shared if is_root else {}, own) for n, (shared, own) in pieces.items()})
        chains = []
        for number in range(self._count if by_rank else 0):
            shared, own = zip(*(rank.pop(number) for rank in by_rank if number in rank), strict=True)
            join = (lambda parts: parts[0]) if len(own) == 1 else (lambda parts: np.concatenate(parts, axis))
            chains.append(shared[0] | {name: join([arrays[name] for arrays in own]) for name in own[0]})
        return chains

    def stack(self, pieces: Pieces, axis: int = 0) -> Arrays:
        """`_gather`, with the chains along a new first axis."""
        chains = self._gather(pieces, axis)
        return {name: np.stack([arrays.pop(name) for arrays in chains]) for name in list(chains[0])} if chains else {}
