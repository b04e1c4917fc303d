"""The scaling study."""

import pandas as pd
import pytest

from mpimutsel.data.genetic_code import AMINO_ACIDS
from mpimutsel.study.measuring import MEASURED, OVERSUBSCRIBED, PROJECTED, Point
from mpimutsel.study.projection import project, recommendation, tabulate
from mpimutsel.study.timing import Parts, RankClock, split_time
from tests.launching import PRODUCT, command, write_gene


def test_time_is_split_as_it_was_spent():
    # Site work takes 5 s on the root and 7 s on the other rank. A sum follows, the root works for 3 s, and broadcasts.
    root = RankClock(wall=11, root_seconds=3, durations=[2 + 0.5, 0.5])
    other = RankClock(wall=11, root_seconds=0, durations=[0.5, 3 + 0.5])
    assert split_time([root, other], steps=2) == Parts(site_work=3, serial=1.5, communication=0.5, waiting=0.5)


@pytest.mark.parametrize(("serial", "repeated"), [(1, 0), (0.25, 0.75)])
def test_projection_follows_amdahls_law_and_ignores_crowded_ranks(serial, repeated):
    points = [
        Point("strong", MEASURED, 1, 4096, Parts(99 + repeated, serial, 0, 0)),
        Point("strong", MEASURED, 2, 4096, Parts(49.5 + repeated, serial, 0, 0)),
        Point("strong", OVERSUBSCRIBED, 4, 4096, Parts(50, 1, 20, 20)),
    ]
    table = tabulate(points + project(points))
    projected = table[table.source == PROJECTED]
    assert projected.ranks.tolist() == [4, 8, 16, 32, 64, 128, 256]
    assert projected.speedup.tolist() == pytest.approx((100 / (1 + 99 / projected.ranks)).tolist())
    assert recommendation(table, chains=4).startswith("Recommended: 128 ranks, which is 32 for each of 4 chains.")
    assert recommendation(tabulate(points[:1] + project(points[:1])), chains=4).startswith("No count")


def test_work_on_a_single_tile_is_not_projected_to_divide():
    # Of 100 s, 25 go to one tile, for which the other rank waits.
    points = [Point("strong", MEASURED, 1, 4096, Parts(100, 0, 0, 0), 25)]
    points.append(Point("strong", MEASURED, 2, 4096, Parts(50, 0, 0, 12.5), 25))
    for point in project(points):
        assert 0.99 <= point.seconds / (25 + 75 / point.ranks) < 1.3


def test_a_study_of_the_sampler_starts_its_own_ranks(tmp_path):
    (tmp_path / "profiles.tsv").write_text("\n".join(map("\t".join, [AMINO_ACIDS, *[["0.05"] * 20] * 12])))
    study = ["scaling", *write_gene(tmp_path), "--set", f"fixed.profiles={tmp_path / 'profiles.tsv'}", "-o", tmp_path]
    out, _ = command(*study, "--ranks", "1,2", "--seconds", 0.1, program=PRODUCT)
    table = pd.read_csv(tmp_path / "scaling.tsv", sep="\t")
    timed = table[table.source != PROJECTED]
    assert timed[["study", "ranks", "sites"]].values.tolist() == [
        *(["strong", 1, 12], ["strong", 2, 12]),
        *(["weak", 1, 6], ["weak", 2, 12]),
    ]
    assert (timed.communication > 0).tolist() == [False, True, False, True]
    assert "projected" in out
    assert (tmp_path / "scaling.png").read_bytes().startswith(b"\x89PNG")


def test_someone_elses_table_is_not_overwritten(tmp_path):
    (tmp_path / "scaling.tsv").write_text("mine")
    assert "scaling.tsv" in command("scaling", *write_gene(tmp_path), "-o", tmp_path, "--ranks", 1, exit_code=2)[1]
