"""Every setting, with its type and default."""

import math
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from mpimutsel.data.genetic_code import AMINO_ACIDS, NUCLEOTIDE_PAIRS, NUCLEOTIDES, code_number
from mpimutsel.data.limits import MAX_SITES
from mpimutsel.errors import InputError
from mpimutsel.settings.models import DEFAULT_MODEL, MODELS, Model, Omega, parse_model_name
from mpimutsel.settings.priors import Priors
from mpimutsel.settings.values import Count, Positive, Seconds, Section, Whole, parsed_by, proportions_of

DEFAULT_SITE_PENALTY = {"dirichlet": 0.1}


class Mcmc(Section):
    chains: Count = 4
    min_ess: Positive = 400.0
    max_rhat: Annotated[float, Field(gt=1)] = 1.01
    draws: Count | None = None
    """Keep exactly this many draws per chain, converged or not."""
    warmup: Whole | None = None
    """Sweeps. None leaves it to the program."""
    max_draws: Count = 100_000
    """The ceiling per chain for a run that waits for convergence."""


class Compare(Section):
    error: Positive = 1.0
    """The standard error of a log Bayes factor at which to stop."""
    max_sweeps: Count = 1_000_000
    """The ceiling for each chain of each model."""


class Optimize(Section):
    tolerance: Annotated[float, Field(ge=1e-5)] = 1e-4
    """Stop when further steps gain less log-likelihood than this."""
    starts: Count = 3
    """In each round of fresh starts, a site's profile has this many for each amino acid that the site shows."""
    max_passes: Count = 2000
    """Over the sites."""


class Anneal(Section):
    """The defaults are the schedule of Rodrigue (2013). tau is the power to which likelihood ratios are raised."""

    first_tau: Positive = 1.0
    tau_step: Positive = 500.0
    cycles_per_step: Count = 5
    final_tau: Positive = 10_001.0
    final_cycles: Count = 1000
    branch_updates: Count = 10
    mutation_updates: Count = 10
    profile_updates: Count = 15

    @property
    def cycles(self) -> int:
        return math.ceil((self.final_tau - self.first_tau) / self.tau_step) * self.cycles_per_step + self.final_cycles

    def tau(self, cycle: int) -> float:
        return min(self.first_tau + cycle // self.cycles_per_step * self.tau_step, self.final_tau)

    @model_validator(mode="after")
    def _tau_rises(self) -> Self:
        if self.final_tau < self.first_tau:
            raise ValueError("final_tau must be at least first_tau.")
        return self


class Penalty(Section):
    """At most one is set. With neither, there is no penalty."""

    dirichlet: Positive | None = None
    normal: Positive | None = None

    @model_validator(mode="before")
    @classmethod
    def _read_none(cls, given: Any) -> Any:
        if isinstance(given, str) and given.lower() != "none":
            raise ValueError("must be none, or like {dirichlet: 0.1} or {normal: 10}.")
        return {} if isinstance(given, str) else given

    @model_validator(mode="after")
    def _only_one(self) -> Self:
        if self.dirichlet and self.normal:
            raise ValueError("takes dirichlet or normal, not both.")
        return self


def _branch_choice(text: str) -> bool | str:
    choices: dict[str, bool | str] = {"true": True, "yes": True, "false": False, "no": False}
    choices["proportional"] = "proportional"
    if text.lower() not in choices:
        raise InputError(f"must be true, false or proportional, not {text!r}.")
    return choices[text.lower()]


class Fixed(Section):
    """Whatever is set here is held, not estimated."""

    rho: Annotated[tuple[Positive, ...], proportions_of(NUCLEOTIDE_PAIRS)] | None = None
    phi: Annotated[tuple[Positive, ...], proportions_of(NUCLEOTIDES)] | None = None
    omega: Positive | None = None
    profiles: Path | None = None
    branch_lengths: Annotated[bool | Literal["proportional"], parsed_by(_branch_choice)] = False
    concentration: Positive | None = None
    centre: Annotated[tuple[Positive, ...], proportions_of(AMINO_ACIDS)] | None = None
    granularity: Positive | None = None
    omega_granularity: Positive | None = None


def _divides_ten(width: float) -> float:
    if abs(10 / width - round(10 / width)) > 1e-6:
        raise ValueError(f"must divide 10, as 0.05, 0.25 and 1 do, and {width:g} does not.")
    return width


class Results(Section):
    bin_width: Annotated[float, Field(ge=0.01, le=5), AfterValidator(_divides_ten)] = 0.1
    """Of the distributions of selection coefficients."""
    report: bool = True
    """Whether to make report.html and its figures, which take most of the results' time."""


class Simulate(Section):
    replicates: Count = 1
    sites: Annotated[Count, Field(le=MAX_SITES)] | None = None
    """None takes all that the profiles, the site omegas, the alignment or the run has."""
    site_omega: Path | None = None


class Settings(Section):
    alignment: Path | None = None
    tree: Path | None = None
    output: Path | None = None
    genetic_code: Annotated[int, parsed_by(code_number)] = 1
    stop_codons: Literal["refuse", "missing"] = "refuse"
    model: Annotated[str, parsed_by(lambda name: parse_model_name(name)[0])] = DEFAULT_MODEL
    """A key of MODELS. An ending such as +omega-gene has moved to `omega`."""
    omega: Omega = "one"
    components: Path | None = None
    priors: Priors = Priors()
    method: Literal["mcmc", "optimize", "anneal", "integrate"] = "mcmc"
    seed: Whole | None = None
    mcmc: Mcmc = Mcmc()
    compare: Compare = Compare()
    optimize: Optimize = Optimize()
    anneal: Anneal = Anneal()
    penalty: Penalty = Penalty()
    fixed: Fixed = Fixed()
    results: Results = Results()
    simulate: Simulate = Simulate()
    checkpoint_every: Seconds = 60.0
    time_limit: Seconds | None = None

    @property
    def parts(self) -> Model:
        """The model's row of the table, with `omega` and `fixed.profiles` applied."""
        row = replace(MODELS[self.model], omega=self.omega)
        is_fixed = self.fixed.profiles is not None and row.profiles != "flat"
        return Model("fixed", self.omega) if is_fixed else row

    @property
    def full_model_name(self) -> str:
        """Such as `mutsel-dp+omega-gene`."""
        return self.model if self.omega == MODELS[self.model].omega else f"{self.model}+omega-{self.omega}"

    @model_validator(mode="before")
    @classmethod
    def _add_defaults_of_model(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        with suppress(InputError):  # The field itself reports an unknown name.
            name, added_omega = parse_model_name(str(given.get("model", DEFAULT_MODEL)))
            row = MODELS[name]
            fixed = dict(given["fixed"]) if isinstance(given.get("fixed"), dict | Fixed) else {}
            holds_omega = fixed.get("omega") is not None and row.profiles != "flat"
            defaults: dict[str, Any] = {"omega": added_omega or ("gene" if holds_omega else row.omega)}
            if row.profiles == "sites":
                defaults["method"] = "optimize"
                if fixed.get("profiles") is None:
                    defaults["penalty"] = DEFAULT_SITE_PENALTY
            return defaults | given
        return given
