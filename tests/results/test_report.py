import json
import re
from dataclasses import replace
from html.parser import HTMLParser

import numpy as np
import pandas as pd
import pytest

import mpimutsel
from mpimutsel.results import write
from mpimutsel.results.predictive import stated_p_value
from mpimutsel.store.checkpoint import write_checkpoint
from tests.results import made_up

ODD_NAMES = ("<script>alert(1)</script>", "$\\frac{a$ & {{ 1 + 1 }}", "=1+1", "Müller 鼠")


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.source, self.tags, self.attributes, self.texts = path.read_text(encoding="utf-8"), set(), [], []
        self.feed(self.source)
        self.text = " ".join(" ".join(self.texts).split())

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.attributes += attributes

    def handle_data(self, text):
        self.texts.append(text)

    def values(self, *names):
        return [value for name, value in self.attributes if name in names]


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("runs")
    data, log_profiles = made_up.small_gene()
    data = replace(data, taxa=ODD_NAMES + data.taxa[len(ODD_NAMES) :])
    sampled = made_up.posterior(data, log_profiles, site_omega=np.r_[np.ones(27), 20, 20, 20])
    return (
        made_up.stored(folder / "<b>sampled", data, sampled, omega="site", finished=False),
        made_up.stored(folder / "_estimated", data, made_up.estimate(data, log_profiles), model="mutsel-sites"),
    )


@pytest.fixture(scope="module")
def page(runs):
    return Page(mpimutsel.report(runs[0], sites=[3], bin_width=0.5))


def test_the_page_has_its_figures_in_order_each_with_a_pdf_and_a_table(runs, page):
    names = [name.removeprefix("figure-") for name in page.values("id") if name.startswith("figure-")]
    assert names == ["traces", "agreement", "composition", "logos", "selection", "along_gene", "tree", "predictive"]
    for name in [*names, "selection_site_3"]:
        pdf = (runs[0] / "figures" / f"{name}.pdf").read_bytes()
        assert pdf.startswith(b"%PDF") and b"/Type3" not in pdf
        assert len(pd.read_csv(runs[0] / "figures" / f"{name}.tsv", sep="\t")) > 1
    assert len(pd.read_csv(runs[0] / "selection.tsv", sep="\t")) == 41


def test_the_page_says_what_the_run_found(page):
    assert page.text.index("unfinished") < page.text.index("All is well.") < page.text.index("Convergence")
    assert "profiles predict: 28\N{EN DASH}30." in page.text
    assert "too few strongly deleterious" in page.text and mpimutsel.__version__ in page.text


def test_the_page_needs_nothing_from_outside(page):
    assert all(target.startswith(("#", "data:")) for target in page.values("src", "href", "xlink:href"))
    assert not re.search(r"url\((?!#)|@import", page.source)


def test_names_stay_text(runs, page):
    assert "script" not in page.tags and all(name in page.texts for name in ODD_NAMES)
    assert "\t'=1+1\t" in (runs[0] / "figures" / "tree.tsv").read_text(encoding="utf-8")


def test_runs_side_by_side(runs, tmp_path, monkeypatch):
    monkeypatch.chdir(runs[0].parent)
    both = Page(mpimutsel.report(*(run.name for run in runs), output=tmp_path))
    assert "b" not in both.tags and {"1: <b>sampled", "2: _estimated"} <= set(both.texts)
    logos = pd.read_csv(tmp_path / "figures" / "logos.tsv", sep="\t", index_col=["track", "site"])
    assert list(logos.index.unique("track")) == ["Observed", "Run 1", "Run 2"]
    np.testing.assert_allclose(logos.loc["Run 2"], mpimutsel.open_run(runs[1]).site_profiles)
    with pytest.raises(mpimutsel.InputError, match="holds other files"):
        mpimutsel.report(*runs, output=tmp_path)


def test_a_run_that_ends_during_its_report_keeps_its_final_results(tmp_path, monkeypatch):
    data, log_profiles = made_up.small_gene()
    fit = made_up.estimate(data, log_profiles)
    folder, write_data_files = made_up.stored(tmp_path / "run", data, fit, finished=False), write.write_data_files

    def end_first(run, folder):
        write_checkpoint(made_up.checkpoint(data, fit), folder)
        write_data_files(run, folder)

    monkeypatch.setattr(write, "write_data_files", end_first)
    page = Page(mpimutsel.report(folder))
    assert json.loads((folder / "summary.json").read_text())["finished"] and "unfinished" not in page.text
    assert "figure-history" in page.values("id") and "\N{MINUS SIGN}123.456" in page.text


@pytest.mark.parametrize(("options", "words"), [({"bin_width": 0.3}, "must divide 10"), ({"sites": [31]}, "no site")])
def test_bad_options_are_refused_before_anything_is_written(runs, tmp_path, options, words):
    with pytest.raises(mpimutsel.InputError, match=words):
        mpimutsel.report(runs[1], output=tmp_path / "new", **options)
    assert not (tmp_path / "new").exists()


def test_a_p_value_is_never_stated_as_certain():
    assert [stated_p_value(p, 500) for p in (0, 0.25, 1)] == ["< 0.002", "= 0.250", "> 0.998"]
