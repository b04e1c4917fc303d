"""Run under mpiexec: each fit is handed between one rank and all at every step, and must equal the unbroken one."""

from mpimutsel.inference import optimizer
from mpimutsel.parallel.team import Team
from mpimutsel.parallel.world import all_ranks
from tests.likelihood import cases

SHORT = {"method": "anneal", "anneal": {"tau_step": 5000, "cycles_per_step": 1, "final_cycles": 2}}
FITS = [
    (8, {}),
    (8, {"penalty": "none", "fixed": cases.ALL_FIXED}),
    (8, {"model": "mutsel-c20", "fixed": cases.MUTATION}),
    (8, {"model": "mutsel+omega-gene", "optimize": {"max_passes": 6}}),
    (8, SHORT | {"omega": "gene"}),
    (8, SHORT | {"model": "mutsel"}),
    # A rank has no site with data.
    (3, {"fixed": cases.MUTATION}),
    (3, SHORT),
]


def relay(data, settings, team):
    """What is saved at the end, and the phases that were interrupted within a pass."""
    saved, phases = None, set()
    while True:
        for runners in (team, Team()):
            method = cases.start(data, runners, **settings)
            if saved:
                method.load(*saved)
            if method.finished:
                return saved, phases
            method.advance(1)
            saved = team.share(method.save())
            if getattr(method, "chunk", 0):
                phases.add(method.progress().phase)


def main():
    optimizer._NODES_PER_STEP = 60  # So that even these passes take several steps.
    interrupted = set()
    with all_ranks() as team:
        for sites, settings in FITS:
            data = cases.gene(sites=sites)
            unbroken = cases.start(data, **settings)
            cases.finish(unbroken)
            saved, phases = relay(data, settings, team)
            cases.assert_same_bits(saved, unbroken.save())
            interrupted |= phases
        if team.is_root:
            print(team.size, *sorted(interrupted))


if __name__ == "__main__":
    main()
