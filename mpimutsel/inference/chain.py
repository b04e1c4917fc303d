"""One Markov chain of any Bayesian model, on a team of ranks."""

from functools import partial
from time import perf_counter

import numpy as np

from mpimutsel.fit import Arrays, with_prefix, without_prefix
from mpimutsel.inference.balance import anchor_turns, balance_for, log_surcharge
from mpimutsel.inference.workshop import Workshop
from mpimutsel.model.base import draw_new_profiles, tightening_slope
from mpimutsel.model.branches import move_branches, sum_branch_statistics
from mpimutsel.model.mutation import FIRST_ROUND, LATER_ROUND, SETTLING, apply_stretch, move_mutation
from mpimutsel.model.omega import (
    OMEGA_STATISTICS,
    draw_new_omegas,
    move_omegas,
    spread_omegas,
    summarise_for_omega,
    tabulate_omegas,
)
from mpimutsel.model.profile_moves import ProfileMoves, move_profiles
from mpimutsel.model.profile_table import spread_profiles, tabulate_profiles
from mpimutsel.model.regrouping import Regrouping
from mpimutsel.model.sharing import Sharing
from mpimutsel.model.specification import Specification
from mpimutsel.model.start import start_base, start_mutation, start_omegas, start_profiles
from mpimutsel.paths.histories import histories_from_arrays, histories_to_arrays
from mpimutsel.paths.parsimony import parsimonious_histories
from mpimutsel.paths.site_rates import site_rates
from mpimutsel.paths.statistics import MUTATION_COUNT, empty_rows, summarise

# A move's key is the chain's, plus the sweep's share of these, plus the round's, plus a number of its own.
_KEYS_PER_SWEEP = 4096
_KEYS_PER_ROUND = 16
_SETTLING_ROUNDS = 8


class Chain:
    def __init__(
        self, model: Specification, workshop: Workshop, seed: tuple[int, ...], warmup: int | None = None
    ) -> None:
        """`warmup` is its length if the user has set that: the sweep from which all moves must be exact."""
        data, sites, team = workshop.data, workshop.sites, workshop.team
        self.model, self.workshop, self.team, self._warmup = model, workshop, team, warmup
        rng = np.random.default_rng(seed)
        self._key = int(rng.integers(2**62))
        self.histories = parsimonious_histories(data, sites, self._key - 1)
        self.rates = site_rates(workshop.changes, len(sites))
        self.mutation = start_mutation(model, data, workshop.changes, rng)
        self.mutation.tally = workshop.summary.mutation_tally
        self.branches, self.base = self.mutation.branches, start_base(model, rng)

        profiles = start_profiles(model, data, workshop.link, workshop.first_sites, rng)
        self._profile_moves = ProfileMoves(
            profiles=profiles, base=self.base, mutation=self.mutation, work=np.zeros((0, 0, 0))
        )
        self.profiles = Sharing(
            model.profile_sharing,
            profiles,
            workshop.summary.rows,
            team,
            None if model.fixed.granularity else model.priors.granularity_mean,
            partial(draw_new_profiles, self.base, profiles),
            partial(tabulate_profiles, profiles, self.mutation),
        )
        self.omegas = None
        if model.omega_sharing:
            omegas = start_omegas(model, workshop.link, workshop.first_sites, rng)
            self.omegas = Sharing(
                model.omega_sharing,
                omegas,
                empty_rows(len(sites), OMEGA_STATISTICS),
                team,
                None if model.fixed.omega_granularity else model.priors.granularity_mean,
                partial(draw_new_omegas, omegas, model.priors.omega_max),
                partial(tabulate_omegas, omegas),
            )
        self._settle()
        changes = int(self.mutation.tally[MUTATION_COUNT : MUTATION_COUNT + 16].sum())
        turns = anchor_turns(model, self.profiles.all_rows)
        self.balance = balance_for(model, data.sites, data.tree.nodes - 1, changes, int(turns.sum()))
        self.regrouping = None
        if self.balance.regroupings:
            self.regrouping = Regrouping(self.profiles, self.base, self.mutation, workshop.looks, turns)

    def _settle(self) -> None:
        """Fit the parameters roughly to the starting histories, which would otherwise be redrawn under nonsense."""
        self._finish_sweep()
        self._summarise()
        self.branches.free_total = self.branches.length.mean() * self.branches.free
        if self.omegas:
            self.omegas.gather_statistics()
        for turn in range(_SETTLING_ROUNDS):
            self._move_profiles_and_mutation(self._key - _KEYS_PER_ROUND * (turn + 1), SETTLING)
        self._finish_sweep()

    def set_strength(self, strength: float, tightening: float = 1.0) -> None:
        """Let the likelihood see ln psi and ln omega times a strength, at 0 of which every model is `mg`.

        The profiles' base distribution has its concentration multiplied by the tightening.
        """
        self.base.shape[:] *= tightening / self.base.tightening
        self.base.tightening = tightening
        for sharing in self._sharings().values():
            sharing.mixture.strength = strength
        self._finish_sweep()

    def sweep(self, number: int, with_slopes: bool = False) -> tuple[float, float]:
        """If asked, returns the derivatives of ln Z in ln strength and in ln tightening, without bias.

        Z is the marginal likelihood.
        """
        key, balance, paths = self._key + number * _KEYS_PER_SWEEP, self.balance, self.workshop.paths
        mutation, length = self.mutation, self.branches.length
        self.histories = paths.update(
            self.histories, self.rates, mutation.mu, mutation.phi, length, balance.virtual_rate(number), key
        )
        sum_branch_statistics(self.workshop.link, self.branches, paths.work.branch_tally)
        if self.team.is_root:
            started = perf_counter()
            move_branches(self.branches, key + 1)
            self.team.root_seconds += perf_counter() - started
        self._share_globals()
        self._summarise()
        if self.regrouping:
            self.regrouping.make_moves(balance.regroupings, log_surcharge(number, self._warmup), key + 2)
        slope = base_slope = 0.0
        for turn in range(balance.rounds):
            key += _KEYS_PER_ROUND
            if self.profiles.allocates or self.omegas:
                self.profiles.reallocate(key)
            if self.omegas:
                self._move_omegas(self.omegas, key + 4)
                slope += self.omegas.slope() if with_slopes else 0
            self._move_profiles_and_mutation(key + 9, LATER_ROUND if turn else FIRST_ROUND, balance.is_full(turn))
            if with_slopes and self.model.has_profiles:
                slope += self.profiles.slope()
                base_slope += tightening_slope(self.base, self.profiles.mixture) if self.model.has_base else 0
        self._finish_sweep()
        return slope / balance.rounds, base_slope / balance.rounds

    def _summarise(self) -> None:
        summarise(self.workshop.summary, self.histories, self.branches.length, self.rates.omega)
        self.team.sum(self.mutation.tally)
        self.profiles.share_rows()

    def _move_omegas(self, omegas: Sharing, key: int) -> None:
        summarise_for_omega(omegas.rows, self.workshop.summary, self.profiles.mixture)
        omegas.share_rows()
        omegas.reallocate(key)
        omegas.gather_statistics()
        if not self.model.fixed.omega:
            move_omegas(omegas.mixture, self.model.priors.omega_max, key + 4)
        spread_omegas(omegas.mixture, self.rates.omega, self.workshop.summary)
        self.profiles.share_rows()

    def _move_profiles_and_mutation(self, key: int, stage: int, is_full: bool = True) -> None:
        started = perf_counter()
        self.profiles.gather_statistics()
        if self.model.profiles_move:
            move_profiles(self._profile_moves, is_full, key)
        if is_full:
            move_mutation(self.mutation, self.profiles.mixture, stage, key + 1)
        self.profiles.note_tile_work(started)

    def _finish_sweep(self) -> None:
        """Give every site its parameters."""
        apply_stretch(self.mutation)
        spread_profiles(self.profiles.mixture, self.rates)
        if self.omegas:
            spread_omegas(self.omegas.mixture, self.rates.omega, self.workshop.summary)

    def _global_arrays(self) -> Arrays:
        mutation = self.mutation
        return {"rho": mutation.rho, "phi": mutation.phi, "shape": self.base.shape, "length": self.branches.length}

    def _share_globals(self) -> None:
        """Give all ranks the root's. They repeat most of its moves, but on another kind of CPU might not agree."""
        if self.team.size > 1:
            branches, profiles = self.branches, self.profiles.mixture
            numbers = np.array([branches.prior_rate, branches.free_total, profiles.granularity])
            arrays = [*self._global_arrays().values(), self.mutation.mu, self.mutation.amino_acid_weight, numbers]
            self.team.broadcast_all(arrays)
            branches.prior_rate, branches.free_total, profiles.granularity = numbers

    def _sharings(self) -> dict[str, Sharing]:
        return {"profile": self.profiles} | ({"omega": self.omegas} if self.omegas else {})

    def monitored(self) -> dict[str, float]:
        """The numbers to trace, beside rho and phi, that the root knows."""
        numbers = {"tree_length": self.branches.length.sum()}
        for prefix, sharing in (("", self.profiles), ("omega_", self.omegas)):
            if sharing and sharing.kind == "process":
                numbers[f"{prefix}components"] = sharing.mixture.occupied
                numbers[f"{prefix}granularity"] = sharing.mixture.granularity
        if self.model.has_base:
            numbers["concentration"] = self.model.fixed.concentration or self.base.shape.sum()
        return numbers

    def save(self) -> tuple[Arrays, Arrays]:
        """What the root has for the whole gene, and what each rank has for its own sites."""
        shared = {name: array.copy() for name, array in self._global_arrays().items()}
        shared["length_rate"] = np.array([self.branches.prior_rate])
        shared["tightening"] = np.array([self.base.tightening])
        own = histories_to_arrays(self.histories)
        for part, sharing in self._sharings().items():
            for arrays, saved in zip((shared, own), sharing.save(), strict=True):
                arrays |= with_prefix(part, saved)
        return shared, own

    def load(self, arrays: Arrays) -> None:
        """From what `save` gave, with the ranks' own arrays joined."""
        for name, array in self._global_arrays().items():
            array[:] = arrays[name]
        self.branches.prior_rate, self.base.tightening = arrays["length_rate"][0], arrays["tightening"][0]
        self.histories = histories_from_arrays(arrays, self.workshop.sites)
        for part, sharing in self._sharings().items():
            sharing.load(without_prefix(part, arrays), self.workshop.sites)
        self._finish_sweep()
