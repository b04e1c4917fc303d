import io

import numpy as np
import pandas as pd
import pytest
from Bio.Seq import translate

import mpimutsel
from mpimutsel.cli import main
from mpimutsel.data.dataset import MISSING
from mpimutsel.data.genetic_code import AMINO_ACIDS, CODONS
from tests.results import made_up


@pytest.fixture(scope="module")
def gene(tmp_path_factory):
    """The taxon t0 has a gap at sites 11 to 13."""
    data, log_profiles = made_up.small_gene(sites=40)
    data.codons[10:13, 0] = MISSING
    fit = made_up.posterior(data, log_profiles)
    codons = ["---" if codon == MISSING else CODONS[codon] for codon in data.codons[:, 0]]
    return made_up.stored(tmp_path_factory.mktemp("score") / "run", data, fit), fit, codons


def scored_file(gene, tmp_path, text):
    (tmp_path / "one.fasta").write_text(text, newline="")
    return mpimutsel.score(gene[0], tmp_path / "one.fasta")


def test_every_point_mutation_has_the_median_and_interval_of_its_draws(gene, capsys):
    folder, fit, codons = gene
    assert main(["score", str(folder), "--sequence", "t0"]) == 0
    table = pd.read_csv(io.StringIO(capsys.readouterr().out), sep="\t")
    assert len(table.drop_duplicates(["site", "new_codon"])) == len(table) == 9 * 37
    assert set(table["effect"]) == {"synonymous", "missense", "nonsense"}
    for row in table.itertuples():
        old, new = translate(row.codon), translate(row.new_codon)
        assert row.codon == codons[row.site - 1] and row.residue == row.site - 3 * (row.site > 10)
        assert [place + 1 for place in range(3) if row.codon[place] != row.new_codon[place]] == [row.position]
        assert row.mutation == f"{old}{row.residue}{new}"
        expected = [np.nan] * 4
        if new != "*":
            fitness = fit.sample["site_log_profile"][:, :, row.site - 1]
            s = fitness[..., AMINO_ACIDS.index(new)] - fitness[..., AMINO_ACIDS.index(old)]
            expected = [*np.quantile(s, [0.5, 0.025, 0.975]), (s < 0).mean()]
        np.testing.assert_allclose([row.s, row.s_lower, row.s_upper, row.p_s_below_0], expected, atol=1e-4)


def test_a_file_gives_the_same_as_the_taxon(gene, tmp_path):
    aligned, expected = "".join(gene[2]), mpimutsel.score(gene[0], "t0")
    for text in (f">x\n{aligned}\n", f"\ufeff>x y\r\n{aligned.replace('-', '').lower()}taa\r\n"):
        pd.testing.assert_frame_equal(scored_file(gene, tmp_path, text), expected)


def test_an_insertion_shifts_the_residue_numbers_but_not_the_sites(gene, tmp_path):
    # With its three codons, the sequence has the alignment's length by chance.
    codons = [*gene[2][:10], *gene[2][13:30], "TGG", "TGG", "TGG", *gene[2][30:]]
    table = scored_file(gene, tmp_path, f">x\n{''.join(codons)}\n")
    assert [set(table["residue"][site]) for site in (5, 20, 38)] == [{5}, {17}, {38}]
    assert set(table["codon"][20]) == {gene[2][19]}


@pytest.mark.parametrize(
    ("text", "words"), [(">a\nATGATG\n>b\nATGATG\n", "2 sequences"), (f">a\n{'TGG' * 40}\n", "same gene")]
)
def test_a_wrong_file_is_refused(gene, tmp_path, text, words):
    with pytest.raises(mpimutsel.InputError, match=words):
        scored_file(gene, tmp_path, text)


def test_a_misspelt_taxon_gets_the_nearest(gene):
    with pytest.raises(mpimutsel.InputError, match="nearest taxon is 't3'"):
        mpimutsel.score(gene[0], "tt3")
