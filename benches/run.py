#!/usr/bin/env python3
"""Generates large inputs, checks the answers on them, and times them against their peers.

Needs GNU time, rg, jq 1.8, Mike Farah's yq, igzip and kubectl on the PATH, and 8 GB of disk. The group `cluster`
needs what tests/lab needs. Exits 1 if an answer is wrong or a command fails; a missed goal is only reported.
"""

import argparse
import os
import shutil
import subprocess
import sys
from pathlib import Path
from shlex import quote

from measure import Result, measure
from rows import GROUPS
from store import Store

ROOT = Path(__file__).resolve().parents[1]
TOOLS = ["time", "rg", "jq", "yq", "igzip", "kubectl"]


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("groups", nargs="*", metavar="GROUP", help=f"{', '.join(GROUPS)} (default: all)")
    parser.add_argument("--binary", type=Path, help="what to time (default: a new release build)")
    parser.add_argument("--inputs", type=Path, default=ROOT / "target" / "bench", help="where inputs are kept")
    parser.add_argument("--scale", type=float, default=1.0, help="multiplies the size of every input")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--turns", type=int, default=7, help="runs of each command, of which the fastest counts")
    args = parser.parse_args()
    if unknown := [group for group in args.groups if group not in GROUPS]:
        parser.error(f"no such group: {', '.join(unknown)}")
    if missing := [tool for tool in TOOLS if not shutil.which(tool)]:
        parser.error(f"not on the PATH: {', '.join(missing)}")
    return args


def built() -> Path:
    subprocess.run(["cargo", "build", "--release", "--quiet"], cwd=ROOT, check=True)
    return ROOT / "target" / "release" / "kubectl-whyscale"


def line(result: Result) -> str:
    row, ours = result.row, result.ours
    cells = [row.name, f"{ours.wall_s:.3f}", f"{ours.cpu_s:.2f}", f"{result.peer.wall_s:.3f}", f"{result.ratio():.2f}x"]
    return "| " + " | ".join([*cells, f"{round(row.goal, 2):g}x", f"{ours.peak_mb:.0f}", result.verdict()]) + " |"


def main() -> int:
    args = arguments()
    binary = quote(str((args.binary or built()).resolve()))
    store = Store(args.inputs.resolve(), args.seed, args.scale)
    print(f"{os.cpu_count()} cores, seed {args.seed}, scale {args.scale:g}\n")
    print("| Job; peer | Seconds | CPU | Peer | Speed | Goal | MB | |\n|---|--:|--:|--:|--:|--:|--:|---|")
    has_failed = False
    for group in args.groups or GROUPS:
        for row in GROUPS[group](store):
            try:
                result = measure(row, binary, args.turns)
                has_failed |= result.wrong is not None
                print(line(result), flush=True)
            except RuntimeError as error:
                has_failed = True
                print(f"| {row.name} | | | | | | | FAILED: {' '.join(str(error).split())} |", flush=True)
    return int(has_failed)


if __name__ == "__main__":
    sys.exit(main())
