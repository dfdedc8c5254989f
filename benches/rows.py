"""The jobs, their peers and their goals. Each group generates only the inputs that it needs."""

from collections.abc import Callable, Iterator
from shlex import quote

import answers
import live
from inputs.envelopes import ENVELOPES
from inputs.recordings import RECORDED
from measure import Row
from store import Input, Store

ONE = "whyscale explain deploy/checkout -n team0-prod"
ALL = "whyscale timeline"

# What an expert who knows the log's exact layout would type. It lists the changes, and explains nothing.
CHANGES = quote("""
    foreach (inputs | .objectRef as $r
        | select($r.resource == "deployments" and $r.subresource != "status" and .responseObject.spec
            and (.requestURI | contains("dryRun") | not))
        | ["\\($r.namespace)/\\($r.name)", .responseObject.spec.replicas // 0, .stageTimestamp, .user.username])
    as $e ({}; .was = .[$e[0]] | .[$e[0]] = $e[1]; select(.was != $e[1]) | $e + [.was])""")


def rg_one(path: object = "") -> str:
    writes = """rg '"verb":"(create|update|patch)"' | rg -v '/status"|dryRun'"""
    return f"""rg -F '"namespace":"team0-prod","name":"checkout"' {path} | {writes} | jq -nc {CHANGES}"""


def rg_all(path: object = "") -> str:
    return f"""rg '/deployments(/[^/"]+(/scale)?|\\?[^"]*)?","verb":"[cup]' {path} | rg -v dryRun | jq -nc {CHANGES}"""


def file(data: Input) -> str:
    return quote(str(data.path))


def both(what: str, data: Input, peers: tuple[str, str], goals: tuple[float, float], pipe: str = "") -> Iterator[Row]:
    """The two questions about a log: one workload, and all."""
    questions = ("One workload", ONE, answers.changes), ("All workloads", ALL, answers.all_changes)
    for (name, command, check), peer, goal in zip(questions, peers, goals, strict=True):
        ours = f"{pipe} | {command} -f -" if pipe else f"{command} -f {file(data)}"
        yield Row(f"{name}, {what}", ours, peer, goal, 64, check(data.truth))


def audit(store: Store) -> Iterator[Row]:
    log = store.audit()
    yield from both("1 GB audit log; rg, jq", log, (rg_one(file(log)), rg_all(file(log))), (1, 2))
    cat = f"cat {file(log)}"
    yield from both("piped; cat, wc", log, (f"{cat} | wc -c",) * 2, (1 / 1.3, 1 / 1.3), pipe=cat)


def rotated(store: Store) -> Iterator[Row]:
    folder = store.rotated()
    in_order = f"--sort path --no-filename {file(folder)}"
    yield from both("a folder of ten files; rg, jq", folder, (rg_one(in_order), rg_all(in_order)), (1, 2))
    archive = store.packed()
    unpack = f"igzip -dc {file(archive)} | tar xO"
    yield from both("tar.gz; igzip, tar, rg, jq", archive, (f"{unpack} | {rg_one()}", f"{unpack} | {rg_all()}"), (2, 2))


def gzip(store: Store) -> Iterator[Row]:
    log = store.gzipped()
    unpack = f"igzip -dc {file(log)}"
    yield from both("gzip; igzip, rg, jq", log, (f"{unpack} | {rg_one()}", f"{unpack} | {rg_all()}"), (2, 2))


def envelopes(store: Store) -> Iterator[Row]:
    for name, envelope in ENVELOPES.items():
        tool = envelope.peer.split()[0]
        mb, goal = (50, 2) if tool == "yq" else (250, 10)
        export = store.envelope(name, mb)
        yield from both(f"{mb} MB as {name}; {tool}", export, (f"{envelope.peer} {file(export)}",) * 2, (goal, goal))


def klog(store: Store) -> Iterator[Row]:
    peers = f"{ONE} -f {file(store.audit())}", f"{ALL} -f {file(store.audit())}"
    yield from both("1 GB controller log; the audit log", store.klog(), peers, (1 / 2, 1 / 2))


def scan(store: Store) -> Iterator[Row]:
    query = quote('[.items[] | select(.kind == "Pod").spec.nodeName] | unique | length')
    for nodes, suffix, tool, goal, memory in ((1000, "json", "jq", 5, 400.0), (100, "yaml", "yq", 2, 0.1)):
        dump = store.cluster(nodes, suffix)
        name = f"scan, {nodes:,} nodes and {30 * nodes:,} pods, {suffix.upper()}; {tool}"
        ours, peer = f"whyscale scan -f {file(dump)}", f"{tool} {query} {file(dump)}"
        yield Row(name, ours, peer, goal, memory, answers.faults(dump.truth))


def lint(store: Store) -> Iterator[Row]:
    folder = store.manifests(1000)
    ours, peer = f"whyscale lint {file(folder)}", f"find {file(folder)} -type f -exec yq .kind {{}} +"
    yield Row("lint, 1,000 files; yq", ours, peer, 1, 100, answers.faults(folder.truth))


def small(_: Store) -> Iterator[Row]:
    ours = f"whyscale explain deploy/cart -f {quote(str(RECORDED / 'scale-to-zero' / 'events.json'))}"
    yield Row(
        "A small file; kubectl version --client", ours, "kubectl version --client", 5, None, answers.last_change(0)
    )


def cluster(store: Store) -> Iterator[Row]:
    with live.lab(store.scaled(20)) as kubeconfig:
        flags = f"--kubeconfig {quote(kubeconfig)} -n shop"
        fetches = ["deploy/web-0 --show-managed-fields", "rs,pods -l app=web-0", "hpa,pdb,quota,limits", "events"]
        peer = " && ".join(f"kubectl {flags} get {what} -o json" for what in fetches)
        ours = f"whyscale explain deploy/web-0 {flags}"
        yield Row("Live, 2,000 pods in the namespace; kubectl get", ours, peer, 1, 100, answers.last_change(90))


def growth(store: Store) -> Iterator[Row]:
    """Each job at ten times a usual size, against itself at that size. A ratio of 0.1 is linear."""
    archive = quote(str(store.folder / "collected.tar.gz"))
    objects = quote(str(RECORDED / "hpa-up-and-down" / "objects.yaml"))
    jobs: list[tuple[str, str, Callable[[int], Input], int]] = [
        ("timeline as HTML", "timeline -o html -f {}", store.audit, 100),
        ("scan as HTML", "scan -o html -f {}", lambda nodes: store.cluster(nodes, "json"), 100),
        ("scan, all in one namespace", "scan -f {}", store.namespace, 100),
        ("collect, audit log", f"collect --to {archive} -f {{}} && rm {archive}", store.audit, 100),
        (
            "collect, cluster",
            f"collect --to {archive} -f {{}} && rm {archive}",
            lambda n: store.cluster(n, "json"),
            100,
        ),
        ("simulate", f"simulate deploy/frontend -f {objects} --load {{}}", store.load, 1440),
        ("lint", "lint {}", store.manifests, 1000),
        ("a bundle", "scan -f {}", store.bundle, 1000),
        ("a paste", "scan -f {}", store.paste, 100),
    ]
    for name, arguments, make, size in jobs:
        usual, large = (f"whyscale {arguments.format(file(make(size * times)))}" for times in (1, 10))
        yield Row(f"Ten times the input: {name}; the usual size", large, usual, 1 / 13)


GROUPS = {
    group.__name__: group for group in (audit, rotated, gzip, envelopes, klog, scan, lint, small, cluster, growth)
}
