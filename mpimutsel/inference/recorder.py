"""What a chain keeps of its draws at a rank's sites: running sums, and a bounded number of whole states."""

import numpy as np

from mpimutsel.accelerate.jit import kernel
from mpimutsel.accelerate.lane_math import exp
from mpimutsel.accelerate.lanes import LANES, convert, load, store, total
from mpimutsel.accelerate.record import Floats, FloatTable, Indices, Ints, IntTable, Record
from mpimutsel.fit import OMEGA_THRESHOLDS, Arrays
from mpimutsel.inference.chain import Chain
from mpimutsel.parallel.collective import Link, team_sum
from mpimutsel.parallel.exact import ONE, to_fixed
from mpimutsel.paths.site_rates import PROFILE_WIDTH, SiteRates


class _SiteSums(Record):
    link: Link
    rates: SiteRates
    has_data: Indices
    nonsynonymous: Ints
    profile_sum: FloatTable
    nonsynonymous_sum: Ints
    omega_above_sum: IntTable
    omega_thresholds: Floats
    means: Ints
    """The present sums of entropy and omega over the sites with data, in fixed point."""


@kernel
def _add_draw(sums: _SiteSums) -> None:
    log_profile, omega = sums.rates.log_profile, sums.rates.omega
    sums.means[0] = sums.means[1] = 0
    for site in range(len(omega)):
        entropy = 0.0
        for start in range(0, PROFILE_WIDTH, LANES):
            fitness = load(log_profile, (site, start))
            psi = exp(fitness)
            store(sums.profile_sum, (site, start), load(sums.profile_sum, (site, start)) + convert(np.float64, psi))
            entropy -= total(psi * fitness)
        sums.means[0] += sums.has_data[site] * to_fixed(entropy)
        sums.means[1] += sums.has_data[site] * to_fixed(omega[site])
        sums.nonsynonymous_sum[site] += sums.nonsynonymous[site]
        for threshold in range(len(sums.omega_thresholds)):
            sums.omega_above_sum[site, threshold] += omega[site] > sums.omega_thresholds[threshold]
    team_sum(sums.link, sums.means)


class Recorder:
    """Whole states are kept every `stride` draws. When there is no room for more, the stride doubles."""

    def __init__(self, chain: Chain, capacity: int) -> None:
        self.chain, self._capacity = chain, capacity
        workshop = chain.workshop
        has_data = workshop.data.site_has_data
        self._sites_with_data, count = max(1, int(has_data.sum())), len(workshop.sites)
        self._sums = _SiteSums(
            link=workshop.link,
            rates=chain.rates,
            has_data=has_data[workshop.sites.start : workshop.sites.stop],
            nonsynonymous=workshop.summary.nonsynonymous,
            profile_sum=np.zeros((count, PROFILE_WIDTH)),
            nonsynonymous_sum=np.zeros(count),
            omega_above_sum=np.zeros((count, len(OMEGA_THRESHOLDS))),
            omega_thresholds=np.array(OMEGA_THRESHOLDS),
            means=np.zeros(2),
        )
        self.sums = {
            "site_profile": self._sums.profile_sum[:, :20],
            "site_nonsynonymous": self._sums.nonsynonymous_sum,
            "branch_length": np.zeros(workshop.data.tree.nodes),
        }
        if chain.model.omega_sharing == "process":
            self.sums["site_omega_above"] = self._sums.omega_above_sum
        self._present = {
            "rho": chain.mutation.rho,
            "phi": chain.mutation.phi,
            "branch_length": chain.branches.length,
            "site_log_profile": chain.rates.log_profile[:, :20],
            "site_omega": chain.rates.omega,
            "site_nonsynonymous": workshop.summary.nonsynonymous,
        }
        self._samples = {
            name: np.zeros((capacity, *array.shape), np.float32 if name.startswith("site") else float)
            for name, array in self._present.items()
        }
        self.draws = 0

    def _stride(self) -> int:
        return 1 << (max(self.draws - 1, 0) // self._capacity).bit_length()

    def clear(self) -> None:
        self.draws = 0
        for array in self.sums.values():
            array[:] = 0

    def record(self) -> dict[str, float | np.ndarray]:
        """Add the state that the chain's sweep has just left, and return the root's line of the trace."""
        chain, old_stride = self.chain, self._stride()
        _add_draw(self._sums)
        self.sums["branch_length"] += chain.branches.length
        self.draws += 1
        sample, remainder = divmod(self.draws - 1, stride := self._stride())
        if remainder == 0:
            for name, samples in self._samples.items():
                if stride > old_stride:
                    samples[:sample] = samples[::2]
                samples[sample] = self._present[name]

        entropy, omega = (self._sums.means / (ONE * self._sites_with_data)).tolist()
        line: dict[str, float | np.ndarray] = {"rho": chain.mutation.rho.copy(), "phi": chain.mutation.phi.copy()}
        line |= chain.monitored()
        if chain.model.has_profiles:
            line["site_entropy"] = entropy
        if chain.model.omega_sharing:
            line["omega"] = chain.model.fixed.omega or omega
        return line

    def samples(self) -> Arrays:
        count = -(-self.draws // self._stride())
        return {name: samples[:count] for name, samples in self._samples.items()}

    def load(self, draws: int, sums: Arrays, samples: Arrays) -> None:
        """From arrays over all sites."""
        sites, self.draws = slice(self.chain.workshop.sites.start, self.chain.workshop.sites.stop), draws
        for name, array in self.sums.items():
            array[:] = sums[name][sites] if name.startswith("site") else sums[name]
        for name, array in self.samples().items():
            array[:] = samples[name][:, sites] if name.startswith("site") else samples[name]
