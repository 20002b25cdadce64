"""Kill a busy server again and again, and audit its log, its agents' work and their processes."""

import argparse
import asyncio
import tempfile
from collections import Counter
from pathlib import Path

from tests.faults.kills import kill_and_audit


async def main(kills: int, servers: int, folder: Path) -> None:
    runs = (kill_and_audit(folder / str(seed), kills // servers, seed) for seed in range(servers))
    total: Counter[str] = Counter()
    for found in await asyncio.gather(*runs):
        total.update(found)
    for name, count in total.items():
        print(f"{name:22} {count:,}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=500)
    parser.add_argument("--servers", type=int, default=2, help="side by side, each with its store")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        asyncio.run(main(options.kills, options.servers, Path(scratch)))
