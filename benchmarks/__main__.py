"""All the timing benchmarks, one after another, each in a process of its own.

Run as `python -m benchmarks DATA_FOLDER [BENCHMARK ...]` on a quiet machine, where the folder holds globin, samhd1, pb2
and mito, each as .phy and .tre. The exit code is 1 if any fails or misses a target.
"""

import argparse
import subprocess
import sys

PEER_OF = {
    "sampling": "bayescode",
    "likelihood": "swmutsel",
    "reading": None,
    "results": None,
    "commands": None,
    "robustness": None,
}
"""Each benchmark, and the option that names the program it is timed against."""


def main() -> int:
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    parser.add_argument("data", metavar="DATA_FOLDER")
    parser.add_argument("names", nargs="*", metavar="BENCHMARK", help=f"by default all of {', '.join(PEER_OF)}")
    parser.add_argument("--bayescode", metavar="PROGRAM", help="the path of aamutselddp, to time it here")
    parser.add_argument("--swmutsel", metavar="JAR", help="the path of swMutSel, to time it here")
    arguments, failed = parser.parse_args(), []
    if unknown := set(arguments.names) - PEER_OF.keys():
        parser.error(f"no benchmark is named {unknown.pop()}")
    for name in arguments.names or PEER_OF:
        command = [sys.executable, "-m", f"benchmarks.{name}", arguments.data]
        if (peer := PEER_OF[name]) and (path := getattr(arguments, peer)):
            command += [f"--{peer}", path]
        print(f"# {name}", flush=True)
        if subprocess.call(command):
            failed.append(name)
    print(f"# Failed, or missed a target: {', '.join(failed)}" if failed else "# Every target is met.")
    return int(bool(failed))


if __name__ == "__main__":
    sys.exit(main())
