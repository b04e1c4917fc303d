"""Batches, with the toy method."""

import csv
import gzip
import signal
from pathlib import Path

import pytest

import mpimutsel
from mpimutsel.errors import InputError
from mpimutsel.genes.listing import find_genes, part_of
from mpimutsel.settings import Settings
from tests.launching import TREE, assignments, command, descendants, ended, snapshot, started, wait_until, write_gene

SITES = {"small": 3, "=1+1": 6, "007": 9, "large": 12}
SETTINGS = assignments("mcmc.draws=10", "seed=1")


@pytest.fixture
def batch(tmp_path):
    for name, sites in SITES.items():
        write_gene(tmp_path, name, sites, taxa="abce" if name == "small" else "abcde")
    return ["batch", "--genes", tmp_path / "*.fasta", "-t", tmp_path / "gene.tre", "-o", tmp_path / "out", *SETTINGS]


def table(tmp_path):
    with open(tmp_path / "out" / "genes.tsv") as file:
        return {row["gene"]: row for row in csv.DictReader(file, delimiter="\t")}


def states(tmp_path):
    return [row["state"] for row in table(tmp_path).values()]


@pytest.mark.parametrize(("ranks", "options"), [(1, []), (2, []), (4, ["--ranks-per-gene", 2])])
def test_a_bad_gene_stops_no_other_and_is_tried_again(batch, tmp_path, ranks, options):
    (tmp_path / "bad.fasta").write_text(">a\nATGTAGATG\n>b\nATGATGATG\n" * 9)
    out, error = command(*batch, *options, ranks=ranks, exit_code=1)
    assert error.count("1 gene failed: bad.") == 1
    rows = table(tmp_path)
    assert {name: row["sites"] for name, row in rows.items()} == {
        **{"007": "9", "'=1+1": "6", "large": "12", "small": "3"},
        "bad": "NA",
    }
    assert (rows["bad"]["state"], rows["small"]["taxa"], rows["small"]["converged"]) == ("failed", "4", "true")
    assert "bad.fasta" in rows["bad"]["problem"]
    assert out.count("large: finished") == 1
    before = snapshot(tmp_path / "out" / "genes" / "large")
    write_gene(tmp_path, "bad")
    command(*batch)
    assert states(tmp_path) == ["finished"] * 5
    assert snapshot(tmp_path / "out" / "genes" / "large") == before
    assert table(tmp_path)["bad"]["tree_length"] == table(tmp_path)["large"]["tree_length"]


def test_a_fault_of_the_program_costs_one_gene(batch, tmp_path):
    command(*batch, ranks=2, exit_code=1, failing_sites=9)
    assert states(tmp_path) == ["failed", "finished", "finished", "finished"]


def test_a_signal_to_one_group_stops_all_and_the_batch_resumes(batch, tmp_path):
    with started(*batch, "--set", "mcmc.draws=1000000", ranks=2, step=0.05) as process:
        wait_until(lambda: len(list(tmp_path.glob("out/genes/*/checkpoint.nc"))) == 2)
        max(descendants(process), key=lambda rank: rank.pid).send_signal(signal.SIGUSR1)
        assert ended(process, 75)[1].count("0 of 4 genes finished") == 1
    assert {path.name for path in tmp_path.glob("out/genes/*")} == {"large", "007"}
    assert states(tmp_path) == ["unfinished"] * 4
    assert "idle, with 0 finished and 2 under way.\n007: mutsel-dp" in command("status", tmp_path / "out")[0]
    before = snapshot(tmp_path / "out")
    assert "model: was mutsel-dp, is now mg." in command(*batch, "-m", "mg", exit_code=2)[1]
    assert snapshot(tmp_path / "out") == before
    command(*batch, "--set", "mcmc.draws=5000")
    assert states(tmp_path) == ["finished"] * 4
    assert mpimutsel.status(tmp_path / "out") == {"state": "idle", "steps": 20_000, "finished": 4, "unfinished": {}}


def test_each_gene_may_have_its_own_tree(batch, tmp_path):
    for name in ("small", "large"):
        (tmp_path / f"{name}.nwk").write_text(TREE)
    command(*batch, "-t", tmp_path / "{gene}.nwk", exit_code=1)
    assert states(tmp_path) == ["failed", "failed", "finished", "finished"]
    assert "007.nwk" in table(tmp_path)["007"]["problem"]


def test_parts_run_side_by_side_and_end_with_one_table(batch, tmp_path):
    with started(*batch, "--part", "1/2") as first, started(*batch, "--part", "2/2") as second:
        assert "2 of 2 genes finished" in ended(first)[0]
        assert "2 of 2 genes finished" in ended(second)[0]
    assert states(tmp_path) == ["finished"] * 4


def test_a_second_launch_and_a_folder_of_other_files_are_refused(batch, tmp_path):
    assert "holds other files" in command(*batch, "-o", tmp_path, exit_code=2)[1]
    with started(*batch, "--set", "mcmc.draws=1000000", step=0.05):
        wait_until((tmp_path / "out" / "genes").exists)
        assert "in use" in command(*batch, exit_code=1)[1]


def test_genes_come_largest_first_with_their_own_trees(batch, tmp_path):
    (tmp_path / "huge.fa.gz").write_bytes(gzip.compress(b">a\n" + b"ATG" * 1000))
    (tmp_path / "list.tsv").write_text("# genes\nhuge.fa.gz\town.tre\r\nsmall.fasta\t\ttiny\n")
    settings = Settings(tree=Path("/trees/{gene}.tre"), output=tmp_path)
    genes = find_genes([tmp_path / "[l0]*.fasta"], tmp_path / "list.tsv", settings)
    assert [gene.name for gene in genes] == ["huge", "large", "007", "tiny"]
    assert [gene.settings(settings).tree for gene in genes[:2]] == [tmp_path / "own.tre", Path("/trees/large.tre")]
    assert [[gene.name for gene in part_of(genes, part, 3)] for part in (1, 2, 3)] == [
        ["huge"],
        ["large"],
        ["007", "tiny"],
    ]


@pytest.mark.parametrize(
    ("lines", "message"),
    [("a/x.fa\tt\nb/X.fa\tt", "both be the gene"), ("x.fa\tt\t../up", "folder's name"), ("x.fa", "tree:")],
)
def test_bad_lists_are_refused(tmp_path, lines, message):
    (tmp_path / "list.tsv").write_text(lines)
    with pytest.raises(InputError, match=message):
        find_genes([], tmp_path / "list.tsv", Settings())
