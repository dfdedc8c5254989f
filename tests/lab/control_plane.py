"""Prepares a lab's folder, and runs etcd, the API server, the controller-manager and the scheduler in it."""

import base64
import contextlib
import itertools
import os
import random
import secrets
import shutil
import socket
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from client import Lab
from common import HOST, NODES, Json, LabError, wait_for, write_json
from metric_settings import set_metrics_api
from processes import is_running, kill, spawn

HPA_SYNC_PERIOD = "5s"
PROGRAMS = ("etcd", "kube-apiserver", "kube-controller-manager", "kube-scheduler", "kubectl")
PORTS = ("etcd", "peer", "api", "metrics", "kubelet")
# Below those of outgoing connections, one of which could take a port before its program listens.
PORT_RANGE = range(12_000, 32_768)

# Context name: user name and group. "operators" may do anything, "viewers" may read every namespace, and a user in no
# group may do only what a test grants.
USERS = {
    "admin": ("admin", "system:masters"),
    **{name: (f"{name}@example.com", "operators") for name in ("alice", "bob", "carol", "oncall")},
    "ci": ("ci-deployer", "operators"),
    "intern": ("intern@example.com", "viewers"),
    **{name: (f"{name}@example.com", "") for name in ("tenant", "newcomer")},
}
COMPONENTS = {
    "controller-manager": ("system:kube-controller-manager", ""),
    "scheduler": ("system:kube-scheduler", ""),
    **{node: (f"system:node:{node}", "system:nodes") for node in NODES},
}


def free_ports(count: int) -> list[int]:
    return list(itertools.islice(filter(is_free, random.sample(PORT_RANGE, len(PORT_RANGE))), count))


def is_free(port: int) -> bool:
    with contextlib.suppress(OSError), socket.create_server((HOST, port)):
        return True
    return False


def find_binary(name: str, folder: Path | None) -> str:
    found = (folder and shutil.which(name, path=folder)) or shutil.which(name)
    if not found:
        raise LabError(f"{name} not found; give its location or put it on the PATH")
    return os.path.abspath(found)


def up(folder: Path, bin_dir: Path | None, audit_policy: str, *, is_authority: bool) -> Lab:
    """Starts a lab in a new or empty folder, and returns once pods can run and have metrics."""
    programs = {name: find_binary(name, bin_dir) for name in PROGRAMS}
    lab = prepare(folder, programs, audit_policy, is_authority=is_authority)
    try:
        start_api_server(lab)
        start_controllers(lab)
        populate(lab)
    except BaseException:
        down(lab)
        raise
    return lab


def down(lab: Lab) -> None:
    for name in reversed(lab.state["processes"]):
        kill(lab, name)


def restart_api_server(lab: Lab) -> None:
    """Breaks every connection and watch, and returns once the API server is ready again."""
    kill(lab, "apiserver")
    wait_for_api_server(lab)


def prepare(folder: Path, programs: dict[str, str], audit_policy: str, *, is_authority: bool) -> Lab:
    folder.mkdir(parents=True, exist_ok=True, mode=0o700)
    if any(folder.iterdir()):
        raise LabError(f"{folder} is not empty")
    for name in ("usage", "external", "pod-logs"):
        (folder / name).mkdir()
    (folder / "metrics-mode").write_text("up")
    (folder / "audit-policy.yaml").write_text(audit_policy)
    certificate = f"""req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -keyout tls.key -out tls.crt
        -days 30 -subj /CN=lab -addext subjectAltName=IP:{HOST},DNS:localhost
        -addext basicConstraints=CA:{str(is_authority).upper()}"""
    for arguments in ("genrsa -out sa.key 2048", certificate):
        subprocess.run(["openssl", *arguments.split()], cwd=folder, check=True, capture_output=True)
    accounts = USERS | COMPONENTS
    tokens = {name: secrets.token_hex(16) for name in accounts}
    rows = (f"{tokens[name]},{user},{name},{group}".rstrip(",") for name, (user, group) in accounts.items())
    (folder / "tokens.csv").write_text("\n".join(rows) + "\n")
    ports = dict(zip(PORTS, free_ports(len(PORTS)), strict=True))
    write_json(folder / "lab.json", {"ports": ports, "tokens": tokens, "programs": programs, "processes": {}})
    lab = Lab(folder)
    write_kubeconfig(lab, "kubeconfig", list(USERS))
    return lab


def write_kubeconfig(lab: Lab, name: str, users: Sequence[str]) -> None:
    authority = base64.b64encode((lab.folder / "tls.crt").read_bytes()).decode()
    config = {
        "apiVersion": "v1",
        "kind": "Config",
        "current-context": users[0],
        "clusters": [{"name": "lab", "cluster": {"server": lab.server, "certificate-authority-data": authority}}],
        "users": [{"name": user, "user": {"token": lab.state["tokens"][user]}} for user in users],
        "contexts": [{"name": user, "context": {"cluster": "lab", "user": user}} for user in users],
    }
    write_json(lab.folder / name, config)


def start_api_server(lab: Lab) -> None:
    ports, programs = lab.state["ports"], lab.state["programs"]
    client, peer = (f"http://{HOST}:{ports[name]}" for name in ("etcd", "peer"))
    etcd = f"""--data-dir=etcd --unsafe-no-fsync --listen-client-urls={client} --advertise-client-urls={client}
        --listen-peer-urls={peer} --initial-advertise-peer-urls={peer} --initial-cluster=default={peer}"""
    spawn(lab, "etcd", [programs["etcd"], *etcd.split()])
    apiserver = f"""--etcd-servers={client} --bind-address={HOST} --secure-port={ports["api"]}
        --advertise-address={HOST} --endpoint-reconciler-type=none --service-cluster-ip-range=127.96.0.0/16
        --tls-cert-file=tls.crt --tls-private-key-file=tls.key --token-auth-file=tokens.csv
        --authorization-mode=Node,RBAC --service-account-issuer=https://localhost
        --service-account-key-file=sa.key --service-account-signing-key-file=sa.key
        --audit-policy-file=audit-policy.yaml --audit-log-path=audit.log --audit-log-maxsize=4000
        --profiling=false"""
    spawn(lab, "apiserver", [programs["kube-apiserver"], *apiserver.split()])
    wait_for_api_server(lab)


def wait_for_api_server(lab: Lab) -> None:
    """Starts it again if it has ended, as it does at once while the last one's closing socket holds its port."""

    def is_ready() -> bool:
        process = lab.state["processes"]["apiserver"]
        if not is_running(process):
            spawn(lab, "apiserver", process["command"])
        with lab.open("GET", "/readyz") as response:
            return response.read() == b"ok"

    try:
        wait_for("the API server", is_ready)
    except LabError as error:
        # A test removes the folder, and the log with it.
        log = (lab.folder / "apiserver.log").read_text(errors="replace").splitlines()
        raise LabError("\n".join([f"{error}, whose log ends:", *log[-10:]])) from error


def start_controllers(lab: Lab) -> None:
    common = "--secure-port=0 --leader-elect=false --kube-api-qps=100 --kube-api-burst=200"
    own_flags = {
        "controller-manager": f"""--use-service-account-credentials --service-account-private-key-file=sa.key
            --root-ca-file=tls.crt --horizontal-pod-autoscaler-sync-period={HPA_SYNC_PERIOD}
            --node-monitor-grace-period=10m --flex-volume-plugin-dir=flex --v=2""",
        "scheduler": "",
    }
    for name, flags in own_flags.items():
        write_kubeconfig(lab, f"{name}.conf", [name])
        program = lab.state["programs"][f"kube-{name}"]
        spawn(lab, name, [program, f"--kubeconfig={name}.conf", *common.split(), *flags.split()])
    spawn(lab, "stand-ins", [sys.executable, str(Path(__file__).resolve().parent), "stand-ins", "."])


def populate(lab: Lab) -> None:
    for group, role in (("operators", "cluster-admin"), ("viewers", "view")):
        binding: Json = {"metadata": {"name": group}, "subjects": [{"kind": "Group", "name": group}]}
        binding["roleRef"] = {"kind": "ClusterRole", "name": role}
        lab.api("POST", "/apis/rbac.authorization.k8s.io/v1/clusterrolebindings", binding)
    service = {"metadata": {"name": "metrics-server"}, "spec": {"type": "ExternalName", "externalName": "localhost"}}
    lab.api("POST", "/api/v1/namespaces/kube-system/services", service)
    set_metrics_api(lab, "up")
    wait_for("the controllers", lambda: lab.api("GET", "/api/v1/namespaces/default/serviceaccounts/default"))

    def schedulable() -> bool:
        return sum(not node["spec"].get("taints") for node in lab.api("GET", "/api/v1/nodes")["items"]) == len(NODES)

    wait_for("the nodes", schedulable)
