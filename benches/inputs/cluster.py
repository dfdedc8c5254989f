"""A whole cluster, as `kubectl get -o json --show-managed-fields` prints it, or as YAML."""

import json
import random
import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

from .common import BORN, NAMES, START_US, Json, compact, create, node_conditions, second, uuid, workloads
from .manifests import CLUSTER_FAULTS, LABELS, SELECTOR, api_object, manifest, plant
from .recordings import recorded
from .yaml_text import yaml_lines

COUNT = "%(n)d"  # Printed without its quotes.


def fields(value: Any) -> Json:
    """The fieldsV1 tree of a value."""
    if isinstance(value, dict):
        return {f"f:{key}": fields(item) for key, item in value.items()}
    items = value if isinstance(value, list) else []
    keyed = [
        (key, item)
        for item in items
        if isinstance(item, dict)
        for key in [k for k in ("name", "type") if k in item][:1]
    ]
    return {
        f"k:{compact({key: item[key]})}": {".": {}, **fields(item)} for key, item in keyed if "resource" not in item
    }


def stored(obj: Json, uid: str, manager: str, status_manager: str, status: Json, **metadata: Any) -> Json:
    """The object as the API server returns it."""
    entry = {"apiVersion": obj["apiVersion"], "fieldsType": "FieldsV1", "operation": "Update", "time": BORN}
    owned = {
        "metadata": {"labels": obj["metadata"]["labels"]},
        "spec": {k: v for k, v in obj["spec"].items() if k != "volumes"},
    }
    managed = [entry | {"manager": manager, "fieldsV1": fields(owned)}]
    managed.append(entry | {"manager": status_manager, "subresource": "status", "fieldsV1": fields({"status": status})})
    more = {
        "uid": uid,
        "creationTimestamp": BORN,
        "resourceVersion": "%(version)d0",
        "generation": 1,
        "managedFields": managed,
    }
    return obj | {"metadata": obj["metadata"] | more | metadata, "status": status}


def conditions(**reasons: str) -> list[Json]:
    return [
        {"type": kind, "status": str(reason[:1] != "!"), "lastTransitionTime": BORN}
        | ({"reason": reason.lstrip("!")} if reason else {})
        for kind, reason in reasons.items()
    ]


def running(fault: str) -> list[Json]:
    """The objects of one workload in a cluster: a pod, then the rest."""
    deployment, budget, *autoscalers = manifest(fault)
    manager, spec = "kube-controller-manager", deployment["spec"]
    counts = dict.fromkeys(("replicas", "readyReplicas", "availableReplicas"), COUNT) | {"observedGeneration": 1}
    revision = {"deployment.kubernetes.io/revision": "2"}

    def owner(kind: str, name: str, uid: str) -> list[Json]:
        return [
            {
                "apiVersion": "apps/v1",
                "kind": kind,
                "name": name,
                "uid": uid,
                "controller": True,
                "blockOwnerDeletion": True,
            }
        ]

    def replica_set(digest: str, uid: str, count: Any, status: Json, number: str) -> Json:
        labels = {"pod-template-hash": digest}
        template = spec["template"] | {"metadata": {"labels": LABELS | labels}}
        obj = api_object(
            "apps/v1",
            "ReplicaSet",
            f"%(name)s-{digest}",
            spec={"replicas": count, "selector": {"matchLabels": SELECTOR | labels}, "template": template},
        )
        return stored(
            obj,
            uid,
            manager,
            manager,
            status,
            labels=LABELS | labels,
            annotations=dict.fromkeys(revision, number),
            ownerReferences=owner("Deployment", "%(name)s", "%(uid)s"),
        )

    defaults = json.loads(recorded("hpa-up-and-down", "storefront/frontend", "create pods 201") % Zeros())[
        "responseObject"
    ]["spec"]
    containers = [defaults["containers"][0] | container for container in spec["template"]["spec"]["containers"]]
    pod = api_object(
        "v1",
        "Pod",
        "%(name)s-%(hash)s-%(pod)s",
        spec=defaults | {"containers": containers, "nodeName": "node-%(node)d"},
    )
    pod_status = {
        "phase": "Running",
        "qosClass": "Burstable",
        "startTime": BORN,
        "hostIP": "192.0.2.7",
        "podIP": "198.51.100.9",
        "conditions": conditions(
            PodReadyToStartContainers="", Initialized="", Ready="", ContainersReady="", PodScheduled=""
        ),
        "containerStatuses": [
            {
                "name": c["name"],
                "image": c["image"],
                "imageID": c["image"] + "@sha256:%(digest)s",
                "containerID": "containerd://%(digest)s",
                "ready": True,
                "started": True,
                "restartCount": 0,
                "lastState": {},
                "state": {"running": {"startedAt": BORN}},
            }
            for c in containers
        ],
    }
    failing: dict[str, Json] = {
        "hpa-target-not-found": {"desiredReplicas": 0, "conditions": conditions(AbleToScale="!FailedGetScale")},
        "hpa-missing-request": {
            "conditions": conditions(AbleToScale="SucceededGetScale", ScalingActive="!FailedGetResourceMetric")
        },
        "hpa-duplicate": {
            "conditions": conditions(AbleToScale="SucceededGetScale", ScalingActive="!AmbiguousSelector")
        },
    }
    scaling = failing.get(
        fault,
        {
            "conditions": conditions(
                AbleToScale="ReadyForNewScale", ScalingActive="ValidMetricFound", ScalingLimited="!DesiredWithinRange"
            ),
            "currentMetrics": [
                {
                    "type": "Resource",
                    "resource": {"name": "cpu", "current": {"averageUtilization": 60, "averageValue": "180m"}},
                }
            ],
        },
    )
    allowed = budget["spec"]["maxUnavailable"]
    health = {
        "currentHealthy": COUNT,
        "expectedPods": COUNT,
        "desiredHealthy": "%(fewer)d" if allowed else COUNT,
        "disruptionsAllowed": allowed,
    }
    rolled_out = conditions(Available="MinimumReplicasAvailable", Progressing="NewReplicaSetAvailable")
    deployment = stored(
        deployment,
        "%(uid)s",
        "helm",
        manager,
        counts | {"updatedReplicas": COUNT, "conditions": rolled_out},
        annotations=revision,
    )
    return [
        stored(
            pod,
            "%(poduid)s",
            manager,
            "kubelet",
            pod_status,
            labels=LABELS | {"pod-template-hash": "%(hash)s"},
            generateName="%(name)s-%(hash)s-",
            ownerReferences=owner("ReplicaSet", "%(name)s-%(hash)s", "%(rsuid)s"),
        ),
        deployment | {"spec": spec | {"replicas": COUNT}},
        replica_set("%(hash)s", "%(rsuid)s", COUNT, counts, "2"),
        replica_set("%(hash).8sxz", "%(rsuid).33s001", 0, {"replicas": 0}, "1"),
        stored(budget, "%(uid).33s002", "helm", manager, health),
        *(
            stored(
                hpa,
                f"%(hpauid).35s{index}",
                "helm",
                manager,
                {"currentReplicas": COUNT, "desiredReplicas": COUNT} | scaling,
            )
            for index, hpa in enumerate(autoscalers)
        ),
    ]


class Zeros(dict[str, int]):
    def __missing__(self, key: str) -> int:
        return 0


def cluster(rng: random.Random, path: Path, nodes: int, pods: int, is_one_namespace: bool = False) -> Json:
    as_yaml = ".yaml" in path.suffixes

    def render(obj: Json) -> str:
        text = json.dumps(obj, indent=4, sort_keys=True)
        text = "\n".join(yaml_lines([json.loads(text)])) if as_yaml else "        " + text.replace("\n", "\n        ")
        return re.sub(r'"(%\((?:n|fewer)\)d)"', r"\1", text)

    @cache
    def templates(fault: str) -> list[str]:
        return [render(obj) for obj in running(fault)]

    def node(annotations: Json) -> str:
        cores = max(2, round(pods / nodes / 2))
        size = {"cpu": str(cores), "memory": f"{cores * 4}Gi", "pods": str(max(110, 3 * pods // nodes))}
        labels = {
            "kubernetes.io/hostname": "node-%(node)d",
            "kubernetes.io/os": "linux",
            "topology.kubernetes.io/zone": "zone-%(zone)d",
        }
        images = [
            {
                "names": [f"registry.example.com/{name}@sha256:%(digest)s", f"registry.example.com/{name}:1.8.2"],
                "sizeBytes": 81_234_567,
            }
            for name in NAMES[:40]
        ]
        obj = {
            "apiVersion": "v1",
            "kind": "Node",
            "metadata": {"name": "node-%(node)d", "labels": labels},
            "spec": {"providerID": "example://%(uid)s"},
        }
        status = {
            "capacity": size,
            "allocatable": size,
            "conditions": node_conditions(second(START_US // 1_000_000) + "Z"),
            "images": images,
        }
        return render(
            stored(
                obj,
                "%(uid)s",
                "kubelet",
                "kubelet",
                status,
                annotations={"node.alpha.kubernetes.io/ttl": "0"} | annotations,
            )
        )

    found = workloads(rng, max(1, pods // 15))
    if is_one_namespace:
        found = [w | {"ns": "all", "name": f"{w['ns']}-{w['name']}"} for w in found]
    for w, other in zip(found[::2], found[1::2], strict=False):
        spread = rng.randint(0, 13)
        w["n"], other["n"] = 15 + spread, 15 - spread
    found[-1]["n"] = pods - sum(w["n"] for w in found[:-1])
    faults = plant(rng, found, CLUSTER_FAULTS)
    faults += [{"rule": "node-scale-down-disabled", "name": f"node-{index}"} for index in range(0, nodes, 100)]
    slots = [index for index in range(nodes) for _ in range(3 if index % 10 else 1)]  # One node in ten is nearly idle.
    rng.shuffle(slots)

    def items() -> Iterator[str]:
        plain, pinned = node({}), node({"cluster-autoscaler.kubernetes.io/scale-down-disabled": "true"})
        for index in range(nodes):
            values = {
                "node": index,
                "zone": index % 3,
                "uid": uuid(rng),
                "version": index + 1,
                "digest": rng.randbytes(32).hex(),
            }
            yield (plain if index % 100 else pinned) % values
        for index, w in enumerate(owner for owner in found for _ in range(owner["n"])):
            w |= {"pod": "%05x" % (index * 40503 % 2**20), "poduid": uuid(rng), "digest": rng.randbytes(32).hex()}
            w |= {"node": slots[index % len(slots)], "version": nodes + index + 1, "fewer": w["n"] - 1}
            yield templates(w.get("fault", ""))[0] % w
        for kind in (slice(1, 2), slice(2, 4), slice(4, 5), slice(5, None)):
            yield from (template % w for w in found for template in templates(w.get("fault", ""))[kind])

    head, between, tail = (
        ("apiVersion: v1\nitems:\n", "\n", '\nkind: List\nmetadata:\n  resourceVersion: ""\n')
        if as_yaml
        else (
            '{\n    "apiVersion": "v1",\n    "items": [\n',
            ",\n",
            '\n    ],\n    "kind": "List",\n    "metadata": {\n        "resourceVersion": ""\n    }\n}\n',
        )
    )
    with create(path) as out:
        sizes = [out.write(((between if index else head) + item).encode()) for index, item in enumerate(items())]
        written = sum(sizes) + out.write(tail.encode())
    return {"bytes": written, "objects": len(sizes), "workloads": len(found), "faults": faults}
