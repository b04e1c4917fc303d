from collections import defaultdict
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from mpimutsel.data.dataset import MISSING
from mpimutsel.data.genetic_code import genetic_code
from mpimutsel.data.reading import read_dataset
from mpimutsel.errors import InputError
from mpimutsel.results.run import Run
from tests import plain
from tests.results import made_up


def plain_distributions(data, rho, phi, log_profiles, omegas, width, sites=None):
    """Codon by codon, from dense matrices."""
    amino_acid, half = data.code.amino_acid, round(10 / width)
    totals = defaultdict(lambda: np.zeros(2 * half + 1))
    for site in sites or range(data.sites):
        seen = np.isin(amino_acid, [amino_acid[codon] for codon in data.codons[site] if codon < MISSING])
        if not seen.any():
            continue
        f = np.asarray(log_profiles[site], float)
        place = np.clip(np.round((f[amino_acid] - f[amino_acid, None]) / width), -half, half).astype(int) + half
        differs, both_seen = amino_acid != amino_acid[:, None], seen & seen[:, None]
        for kind, q in (
            ("mutations", plain.rate_matrix(rho, phi, np.zeros(20), 1, data.code)),
            ("substitutions", plain.rate_matrix(rho, phi, f, omegas[site], data.code)),
        ):
            weight = plain.equilibrium(phi, f, data.code)[:, None] * np.maximum(q, 0)
            for prefix, factor in (
                ("", 1),
                ("nonsynonymous_", differs),
                ("observed_", both_seen),
                ("observed_nonsynonymous_", both_seen & differs),
                ("site_averaged_", 1 / weight.sum()),
            ):
                np.add.at(totals[prefix + kind], place, weight * factor)
    return pd.DataFrame({name: total / total.sum() for name, total in totals.items()})


@pytest.fixture(scope="module", params=[(1, 0.1), (2, 0.5)])
def run(request):
    number, width = request.param
    data, log_profiles = made_up.small_gene(sites=12, code=genetic_code(number))
    data.codons[4] = data.codons[7, :5] = MISSING
    fit = made_up.posterior(data, log_profiles, draws=3, spread=2, site_omega=np.linspace(0.2, 3, data.sites))
    fit.sample["site_log_profile"][0, 0, :, 3:6] = -1e6
    return Run(made_up.checkpoint(data, fit, results={"bin_width": width}))


@pytest.mark.parametrize("one_site", [False, True])
def test_distributions_equal_a_plain_calculation(run, one_site):
    site = int(run.sites["amino_acids"].idxmax()) if one_site else None
    fit, table, options = run.fit, run.selection(site), (run.settings.results.bin_width, site and [site - 1])
    rho, phi = (fit.trace[name].mean(axis=(0, 1)) for name in ("rho", "phi"))
    log_profiles, omega = np.log(fit.mean["site_profile"].mean(axis=0)), np.median(fit.sample["site_omega"], (0, 1))
    expected = plain_distributions(run.data, rho, phi, log_profiles, omega, *options)
    assert not expected.isna().any().any()
    np.testing.assert_allclose(table[expected.columns], expected, atol=1e-12)

    names = ("rho", "phi", "site_log_profile", "site_omega")
    states = ([fit.sample[name][place] for name in names] for place in np.ndindex(2, 3))
    draws = np.array([plain_distributions(run.data, *state, *options) for state in states])
    for ending, values in zip(
        ("", "_lower", "_upper"), (draws.mean(axis=0), *np.quantile(draws, [0.025, 0.975], axis=0)), strict=True
    ):
        np.testing.assert_allclose(table[[f"posterior_{name}{ending}" for name in expected]], values, atol=1e-12)


def test_substitutions_are_symmetric_and_mutations_mostly_harm(run):
    substitutions = run.selection().filter(like="substitutions").to_numpy()
    np.testing.assert_allclose(substitutions, substitutions[::-1], atol=1e-15)
    shares = run.shares.loc["mutations"]
    assert shares["deleterious"] > 3 * shares["advantageous"] > 0
    assert shares[["deleterious", "neutral", "advantageous"]].sum() == pytest.approx(1)
    assert shares["neutral"] == pytest.approx(run.selection()["mutations"][0])


def test_entropy_and_omega_0_are_computed_for_each_draw(run):
    sample, differs = run.fit.sample, run.data.code.amino_acid != run.data.code.amino_acid[:, None]
    values = []
    for place in np.ndindex(2, 3):
        rho, phi, f = sample["rho"][place], sample["phi"][place], sample["site_log_profile"][place][8].astype(float)
        pi, f = plain.equilibrium(phi, f, run.data.code), made_up.normalised(f)
        with_h, without = (pi @ (plain.rate_matrix(rho, phi, x, 1, run.data.code) * differs) for x in (f, 0 * f))
        values.append((-np.exp(f) @ f, with_h.sum() / without.sum()))
    row = run.sites.loc[9].astype(float)
    np.testing.assert_allclose(row[["entropy", "omega_0"]], np.mean(values, axis=0))
    np.testing.assert_allclose(row[["entropy_upper", "omega_0_upper"]], np.quantile(values, 0.975, axis=0))


@pytest.mark.parametrize(("site", "words"), [(0, "no site 0"), (13, "1 to 12"), (5, "no data")])
def test_a_site_must_exist_and_have_data(run, site, words):
    with pytest.raises(InputError, match=words):
        run.selection(site)


def test_an_invariant_site_has_no_changes_between_observed_amino_acids():
    data, log_profiles = made_up.small_gene(sites=2)
    data = replace(data, codons=np.zeros_like(data.codons))
    run = Run(made_up.checkpoint(data, made_up.posterior(data, log_profiles)))
    assert run.selection(1).filter(like="observed_nonsynonymous").isna().all().all()
    assert run.summary["selection_shares"]["observed_nonsynonymous_mutations"]["neutral"] is None
    assert run.summary["selection_shares"]["observed_mutations"]["neutral"] == 1


def test_globin_shares_from_bayescodes_means(shared):
    data = read_dataset(shared / "data/globin.phy", shared / "data/globin.tre")
    profiles = np.loadtxt(shared / "reference/globin-bayescode-site-profiles.tsv", skiprows=1)[:, 1:]
    means = pd.read_csv(shared / "reference/globin-bayescode-posterior.tsv", sep="\t", index_col=0)["mean"]
    fit = made_up.estimate(data, np.log(profiles))
    fit.trace |= {name: means.filter(like=f"{name}_").to_numpy()[None, None] for name in ("rho", "phi")}
    shares = Run(made_up.checkpoint(data, fit)).shares
    found = [*shares.loc["site_averaged_mutations"][:2], shares["neutral"]["site_averaged_substitutions"]]
    np.testing.assert_allclose(found, [0.587, 0.285, 0.411], atol=0.001)
