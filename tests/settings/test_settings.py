import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from mpimutsel.errors import InputError
from mpimutsel.settings import MODELS, Model, Penalty, Settings, load_settings, parse_assignment
from mpimutsel.settings.keys import KEYS
from mpimutsel.settings.rules import USED_ONLY
from tests.data.forms import assert_refused, saved

FILES = {"alignment": "a", "tree": "t", "output": "o"}
MUTATION = "fixed.rho=[1,2,1,1,2,1] fixed.phi=[1,1,1,1]"


def load(assignments="", file=None, command="run"):
    return load_settings(file, FILES | dict(map(parse_assignment, assignments.split())), command)


def keys_refused(function, *arguments, **options):
    with pytest.raises(InputError) as refusal:
        function(*arguments, **options)
    return sorted(line.split(":")[0].strip() for line in str(refusal.value).splitlines()[1:])


def test_defaults():
    settings = load()
    assert (settings.parts, settings.method, settings.seed) == (Model("process"), "mcmc", None)
    assert (settings.mcmc.chains, settings.mcmc.min_ess, settings.mcmc.max_rhat) == (4, 400, 1.01)
    sites = load("model=mutsel-sites")
    assert (sites.method, sites.penalty) == ("optimize", Penalty(dirichlet=0.1))


@pytest.mark.parametrize(
    ("assignments", "parts", "name"),
    [
        ("model=mg-nsdp", Model("flat", "site"), "mg-nsdp"),
        ("model=MutSel-C40 omega=site", Model("mixture", "site", "C40"), "mutsel-c40+omega-site"),
        ("model=mutsel-dp+omega-gene", Model("process", "gene"), "mutsel-dp+omega-gene"),
        ("model=mutsel-mixture components=c.tsv", Model("mixture"), "mutsel-mixture"),
        ("model=mutsel-c20 fixed.profiles=p.tsv fixed.omega=1.5", Model("fixed", "gene"), "mutsel-c20+omega-gene"),
        ("model=mutsel-sites fixed.profiles=p.tsv method=mcmc", Model("fixed"), "mutsel-sites"),
    ],
)
def test_parts(assignments, parts, name):
    settings = load(assignments)
    assert (settings.parts, settings.full_model_name) == (parts, name)


@pytest.mark.parametrize(
    "assignments",
    [
        "model=mutsel-sites+omega-gene penalty=none fixed.branch_lengths=proportional time_limit=2h",
        "priors=bayescode seed=9223372036854775807 fixed.rho=[1,7,3,11,13,0.1] fixed.branch_lengths=true",
    ],
)
def test_json_round_trip(assignments):
    settings = load(assignments)
    assert Settings.model_validate_json(settings.model_dump_json()) == settings


def test_paths_are_relative_to_where_they_were_given(tmp_path, monkeypatch):
    (tmp_path / "configs").mkdir()
    file = saved(tmp_path / "configs", "alignment: ../a\ntree: t\noutput: 007\nfixed: {profiles: ~/p}")
    monkeypatch.chdir(tmp_path)
    settings = load_settings(file, {"tree": Path("other"), "alignment": None})
    assert (settings.alignment, settings.tree) == (tmp_path / "a", tmp_path / "other")
    assert (settings.output, settings.fixed.profiles) == (tmp_path / "configs" / "007", Path.home() / "p")


def test_overrides_change_only_their_keys(tmp_path):
    file = saved(tmp_path, "priors: phylobayes\nmcmc:\n  chains: 2\n  draws: 50\n  warmup: 7\nfixed:\n")
    settings = load("priors.granularity_mean=3 mcmc.draws=null", file)
    assert (settings.priors.granularity_mean, settings.priors.concentration_shape) == (3, 20)
    assert (settings.mcmc.chains, settings.mcmc.draws) == (2, None)
    nested = load_settings(file, FILES | {"mcmc": {"chains": 3}, "fixed": {"phi": np.array([1, 1, 1, 5])}})
    assert (nested.mcmc.chains, nested.mcmc.warmup, nested.fixed.phi) == (3, 7, (0.125, 0.125, 0.125, 0.625))


@pytest.mark.parametrize("old", ["none", "{dirichlet: 1}"])
def test_a_new_penalty_replaces_the_old(tmp_path, old):
    file = saved(tmp_path, f"model: mutsel-sites\npenalty: {old}")
    assert load("penalty.normal=1e-3", file).penalty == Penalty(normal=0.001)
    assert load("penalty=none", file).penalty == Penalty()


@pytest.mark.parametrize(
    ("preset", "numbers"),
    [
        ("papers", ("mean", 1, 1, 1, 1)),
        ("phylobayes", ("rate", 10, 20, 20, 10)),
        ("bayescode", ("rate", 10 / 3, 1, 20, 10)),
    ],
)
def test_presets(preset, numbers):
    priors = load(f"priors={preset}").priors
    branches = priors.branch_hyperprior, priors.branch_hyperprior_mean
    assert (*branches, priors.concentration_shape, priors.concentration_mean, priors.granularity_mean) == numbers


@pytest.mark.parametrize(
    ("text", "seconds"),
    [
        *{"0.5": 0.5, "1e-3": 0.001, "90": 90, "10m": 600, "1.5 hours": 5400, "1h30m": 5400, "2d": 172_800}.items(),
        *{"12:00:00": 43_200, "30:15": 1815, "1-12": 129_600, "1-0:30": 88_200, "1-00:00:05": 86_405}.items(),
    ],
)
def test_times(tmp_path, text, seconds):
    assert load(file=saved(tmp_path, f"time_limit: {text}")).time_limit == seconds


def test_numbers_and_codes_as_people_write_them():
    settings = load("mcmc.max_draws=1e4 seed=010 genetic_code=vertebrate_mitochondrial")
    assert (settings.mcmc.max_draws, settings.seed, settings.genetic_code) == (10_000, 10, 2)


def test_choices_may_have_any_letter_case():
    assert load("method=MCMC omega=Gene priors=PhyloBayes") == load("omega=gene priors=phylobayes")


def test_all_problems_are_reported_at_once(tmp_path):
    text = "seed: -1\nchains: 2\npenalty: none\ntime_limit: soon\nfixed: {rho: [1, 2], phi: [1, 1, 0, 1]}\ntree: t"
    expected = ["alignment", "chains", "fixed.phi", "fixed.rho", "output", "penalty", "seed", "time_limit"]
    assert keys_refused(load_settings, saved(tmp_path, text)) == expected


def test_a_misspelt_model_causes_no_other_complaints():
    assert keys_refused(load, "model=mutsel-site penalty=none") == ["model"]


@pytest.mark.parametrize(
    ("assignments", "words"),
    [
        ("mcmc.chain=2", ["mcmc.chain: unknown", "mcmc.chains"]),
        ("mcmc={chains:2}", ["mcmc.chains:2", "space after the colon"]),
        ("min_ess=2", ["mcmc.min_ess"]),
        ("model=mutseldp", ["nearest is mutsel-dp"]),
        ("model=mutsel-dp+omega-gene omega=site", ["omega: is site"]),
        ("genetic_code=27", ["27", "unambiguous"]),
        ("genetic_code=vertebrate_mito", ["vertebrate mitochondrial"]),
        ("mcmc=3", ["mcmc: must hold keys"]),
        ("mcmc.chains=2.5", ["mcmc.chains", "2.5"]),
        ("mcmc.max_rhat=1", ["greater than 1"]),
        ("seed=9223372036854775808", ["seed"]),
        ("fixed.omega=nan", ["fixed.omega", "finite"]),
        ("fixed.rho=1,2,1,1,2,1", ["[brackets]"]),
        ("fixed.branch_lengths=scaled", ["proportional"]),
        ("checkpoint_every=0", ["greater than 0"]),
        ("model=mutsel-sites penalty.normal=1 penalty.dirichlet=1", ["not both"]),
        ("model=mutsel-sites penalty=dirichlet", ["{dirichlet: 0.1}"]),
        ("model=mutsel-mixture", ["components: needed"]),
        ("seed", ["key=value"]),
        ("fixed.rho=[1,", ["--set fixed.rho", "YAML"]),
    ],
)
def test_bad_values(assignments, words):
    assert_refused(words, load, assignments)


@pytest.mark.parametrize(
    ("key", "value", "ignored_by", "used_by"),
    [
        ("omega", "gene", "model=mg", "model=mutsel"),
        ("components", "c.tsv", "model=mutsel-c20", "model=mutsel-mixture"),
        ("mcmc.chains", "2", "model=mutsel-sites", ""),
        ("mcmc.max_draws", "9", "mcmc.draws=5", ""),
        ("penalty", "none", "model=mg method=optimize", "model=mutsel method=anneal"),
        ("priors.preset", "papers", "model=mg method=optimize", "model=mg"),
        ("priors.rho", "2", MUTATION, ""),
        ("priors.concentration_mean", "2", "model=mutsel-rigid", "model=mutsel-flexible"),
        ("priors.granularity_mean", "2", "fixed.granularity=1", "model=mg-nsdp"),
        ("priors.branch_hyperprior", "rate", "fixed.branch_lengths=true", ""),
        ("priors.omega_max", "9", "", "omega=site"),
        ("fixed.omega", "0.3", "model=mg", "model=mg-ns"),
        ("fixed.profiles", "p.tsv", "model=mg-ns", ""),
        ("fixed.granularity", "2", "fixed.profiles=p.tsv", ""),
        ("fixed.omega_granularity", "2", "omega=gene", "omega=site"),
    ],
)
def test_a_key_that_would_be_ignored_is_refused(key, value, ignored_by, used_by):
    assert_refused([f"{key}: ", "would ignore", "nearest valid key"], load, f"{ignored_by} {key}={value}")
    load(f"{used_by} {key}={value}")


@pytest.mark.parametrize(("preset", "refused", "taken"), [("papers", 1e-12, 1e-6), ("phylobayes", 1e12, 1e6)])
def test_a_prior_of_vanishing_branches_is_refused(preset, refused, taken):
    assignments = f"priors={preset} priors.branch_hyperprior_mean="
    assert_refused(["priors.branch_hyperprior_mean: ", "about 1e-12"], load, f"{assignments}{refused}")
    load(f"{assignments}{taken}")


def test_methods_fit_their_models():
    def fitted_by(method):
        for name in MODELS:
            try:
                load(f"model={name} method={method}" + " components=c" * (name == "mutsel-mixture"))
            except InputError:
                continue
            yield name

    assert set(MODELS) - set(fitted_by("mcmc")) == {"mutsel-sites"}
    assert set(MODELS) - set(fitted_by("optimize")) == {"mg-nsdp", "mutsel-dp", "mutsel-rigid", "mutsel-flexible"}
    assert set(fitted_by("anneal")) == {"mg", "mg-ns", "mutsel", "mutsel-sites"}


def test_each_command_names_the_keys_it_lacks():
    assert keys_refused(load_settings, command="check") == ["alignment", "tree"]
    assert "alignment" not in keys_refused(load_settings, command="simulate")
    lacking = keys_refused(load, "omega=gene", command="loglik")
    assert lacking == ["fixed.omega", "fixed.phi", "fixed.profiles", "fixed.rho"]
    assert keys_refused(load, f"model=mg-nsdp {MUTATION}", command="loglik") == ["model"]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("seed: 1\nmodel: mg\nseed: 2", ["line 3", "seed is given twice"]),
        ("mcmc:\n\tchains: 2", ["line 2", "tabs"]),
        (" 2 3\na ATG\nb ATG", ["-a"]),
    ],
)
def test_bad_files(tmp_path, text, words):
    assert_refused(words, load, file=saved(tmp_path, text))


def test_rules_name_keys_of_the_schema():
    assert set(USED_ONLY) <= set(KEYS)


def test_loading_needs_no_heavy_library():
    code = (
        "import sys, mpimutsel.settings, mpimutsel.data.reading; print({'numba', 'dendropy', 'Bio'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
