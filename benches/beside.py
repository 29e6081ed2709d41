"""A benchmark that runs twice, since the replacements cannot be switched off in a process."""

import argparse
import json
from pathlib import Path

import torch

DEVICE = torch.device("cuda" if torch.cuda.is_available() else "cpu")


def main(times, peer_name, usage):
    """`times(only)` yields each row's work and microseconds."""
    parser = argparse.ArgumentParser(usage=usage)
    parser.add_argument("peer", nargs="?", type=Path, help="the output of the peer's run")
    parser.add_argument("--only", default="", help="a part of the rows' names")
    given = parser.parse_args()
    if given.peer is None:
        for row in times(given.only):
            print(json.dumps(row), flush=True)
        return
    # A framework may log to the same stream.
    lines = [line for line in given.peer.read_text().splitlines() if line.startswith('["')]
    peer = dict(map(json.loads, lines))
    print(f"| Work | Call, µs | {peer_name}, µs | Ratio |\n|---|--:|--:|--:|")
    for work, time in times(given.only):
        cells = f"{time:,.0f} | {peer[work]:,.0f} | {peer[work] / time:.2f}×"
        print(f"| {work} | {cells} |", flush=True)
