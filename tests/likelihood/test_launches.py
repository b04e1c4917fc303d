import json

import pytest

import mpimutsel
from tests.launching import PRODUCT, assignments, command, write_gene
from tests.likelihood.cases import MUTATION


def test_any_rank_count_and_a_resumption_at_every_step_give_the_same_bits():
    out, _ = command(program="tests.likelihood.relay", ranks=3)
    assert out.split() == ["3", "climbing", "restarting", "scoring"]


@pytest.mark.parametrize("method", [["method=optimize"], ["method=anneal", "anneal.final_cycles=1"]], ids=str)
def test_loglik_reproduces_a_run_from_its_files(tmp_path, method):
    gene, run = [*write_gene(tmp_path), "-m", "mutsel-sites"], tmp_path / "run"
    command("run", *gene, "-o", run, *assignments(*method, "results.report=false"), program=PRODUCT)
    summary = json.loads((run / "summary.json").read_text())
    values = [
        f"fixed.{block}={[value['estimate'] for name, value in summary['parameters'].items() if block in name]}"
        for block in ("rho", "phi")
    ]
    fixed = assignments(*values, f"fixed.profiles={run / 'site_profiles.tsv'}")
    out, _ = command("loglik", *gene, "-t", run / "tree.nwk", *fixed, program=PRODUCT)
    assert float(out.splitlines()[-1]) == pytest.approx(summary["log_likelihood"], abs=1e-4)


def test_loglik_names_the_sequences_that_differ_at_no_distance(tmp_path):
    _, alignment, _, tree = write_gene(tmp_path)
    tree.write_text("((a:0,b:0):0.1,(c:0.4,d:0.3):0.2,e:0.5);")
    with pytest.raises(mpimutsel.InputError, match="branches of length 0 join"):
        mpimutsel.loglik(alignment=alignment, tree=tree, model="mg", fixed=MUTATION)


@pytest.mark.parametrize("function", [mpimutsel.check, mpimutsel.run])
@pytest.mark.parametrize(
    ("method", "held", "message"),
    [
        ("optimize", True, "branches of length 0 join"),
        ("anneal", True, "branches of length 0 join"),
        ("optimize", "proportional", "no scale can be fitted"),
        ("mcmc", "proportional", "no scale can be fitted"),
    ],
)
def test_lengths_that_cannot_be_held_are_refused_before_any_work(tmp_path, function, method, held, message):
    _, alignment, _, tree = write_gene(tmp_path)
    tree.write_text("((a:0,b:0):0,(c:0,d:0):0,e:0);")
    settings = {"model": "mg", "method": method, "fixed": {"branch_lengths": held}}
    with pytest.raises(mpimutsel.InputError, match=message):
        function(alignment=alignment, tree=tree, output=tmp_path / "run", **settings)
    assert not (tmp_path / "run").exists()
