"""Generates each input once, and keeps it with its known answers for later runs."""

import json
import random
import subprocess
import tarfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from inputs import envelopes
from inputs.audit import audit
from inputs.cluster import cluster
from inputs.common import Json
from inputs.klog import klog
from inputs.manifests import manifests
from inputs.paste import paste


@dataclass(frozen=True)
class Input:
    path: Path
    truth: Json


def pack(folder: Path, path: Path) -> None:
    with tarfile.open(path, "w:gz", compresslevel=6) as archive:
        archive.add(folder, "bundle")


@dataclass(frozen=True)
class Store:
    folder: Path
    seed: int
    scale: float

    def scaled(self, size: int) -> int:
        return max(1, round(size * self.scale))

    def get(self, name: str, make: Callable[[random.Random, Path], Json]) -> Input:
        path = self.folder / f"seed-{self.seed}-scale-{self.scale:g}" / name
        truth = path.with_name(path.name + ".truth")
        if not truth.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            truth.write_text(json.dumps(make(random.Random(self.seed), path)))
        return Input(path, json.loads(truth.read_text()))

    def derived(self, name: str, source: Input, make: Callable[[Path], object]) -> Input:
        def with_same_answers(_: random.Random, path: Path) -> Json:
            make(path)
            return source.truth

        return self.get(name, with_same_answers)

    def audit(self, mb: int = 1000) -> Input:
        return self.get(f"audit-{mb}.log", lambda rng, path: audit(rng, path, self.scaled(mb)))

    def gzipped(self) -> Input:
        log = self.audit()
        return self.derived(log.path.name + ".gz", log, lambda _: subprocess.run(["gzip", "-kf", log.path], check=True))

    def rotated(self) -> Input:
        log = self.audit()

        def split(folder: Path) -> None:
            folder.mkdir(exist_ok=True)
            subprocess.run(["split", "-dn", "l/10", log.path, folder / "audit-"], check=True)

        return self.derived("rotated", log, split)

    def packed(self) -> Input:
        folder = self.rotated()
        return self.derived("rotated.tar.gz", folder, lambda path: pack(folder.path, path))

    def envelope(self, name: str, mb: int) -> Input:
        log = self.audit(mb)
        return self.derived(name, log, lambda path: envelopes.wrap(log.path, path))

    def klog(self) -> Input:
        return self.get("controller-manager.log", lambda rng, path: klog(rng, path, self.scaled(1000)))

    def cluster(self, nodes: int, suffix: str) -> Input:
        size = self.scaled(nodes)
        return self.get(f"cluster-{nodes}.{suffix}", lambda rng, path: cluster(rng, path, size, 30 * size))

    def namespace(self, nodes: int) -> Input:
        size = self.scaled(nodes)
        return self.get(f"namespace-{nodes}.json", lambda rng, path: cluster(rng, path, size, 30 * size, True))

    def manifests(self, files: int) -> Input:
        return self.get(f"manifests-{files}", lambda rng, path: manifests(rng, path, self.scaled(files)))

    def paste(self, count: int) -> Input:
        return self.get(f"paste-{count}.txt", lambda rng, path: paste(rng, path, self.scaled(count)))

    def load(self, minutes: int) -> Input:
        def write(rng: random.Random, path: Path) -> Json:
            rows = (f"{minute}m,{rng.randint(200, 2000)}m\n" for minute in range(self.scaled(minutes)))
            path.write_text("time,cpu\n" + "".join(rows))
            return {}

        return self.get(f"load-{minutes}.csv", write)

    def bundle(self, files: int) -> Input:
        folder = self.manifests(files)
        return self.derived(f"bundle-{files}.tar.gz", folder, lambda path: pack(folder.path, path))
