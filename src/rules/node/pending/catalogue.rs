//! The rules about pods that wait for a node.

use crate::report::rule;

rule! {
    /// A pending pod's groups are at their maximum.
    ///
    /// ## Why
    ///
    /// The autoscaler skips a full group before it tries the pod, so every pending pod's event lists that group, even
    /// if the pod could never run there. Only the pod's spec against the group's nodes confirms this cause.
    ///
    /// ## Example
    ///
    /// ```text
    /// pod didn't trigger scale-up: 1 max node group size reached, 2 Insufficient cpu
    /// ```
    ///
    /// ## Fix
    ///
    /// Raise the group's maximum, or the NodePool's limits.
    pub static GROUP_AT_MAX = "scale-up-group-at-max", Error;
}

rule! {
    /// A pending pod would not fit on a new node of any group.
    ///
    /// ## Why
    ///
    /// A new node is a copy of one that the group has, with its DaemonSet pods already on it. If the pod's requests,
    /// selectors, tolerations or volumes rule that out, more nodes do not help.
    ///
    /// ## Example
    ///
    /// ```text
    /// pod didn't trigger scale-up: 2 node(s) didn't match Pod's node affinity/selector, 1 Insufficient cpu
    /// ```
    ///
    /// ## Fix
    ///
    /// Change the pod, or add a group whose nodes suit it. A group with no nodes is judged by its tags or template,
    /// which must declare the labels, taints and resources that its nodes will have.
    pub static NO_GROUP_FITS = "scale-up-no-group-fits", Error;
}

rule! {
    /// A group failed to grow, and the autoscaler is backing off from it.
    ///
    /// ## Why
    ///
    /// The cloud refused the request, or the new nodes never joined: no capacity, a quota, or missing permissions. The
    /// autoscaler tries again after 5 minutes, and then after up to 30. Karpenter tries again at once, and ignores a
    /// NodePool that is not ready.
    ///
    /// ## Example
    ///
    /// ```text
    /// pod didn't trigger scale-up: 1 in backoff after failed scale-up
    /// ```
    ///
    /// ## Fix
    ///
    /// Mend what the cloud's error names, or let the pod run in a second group.
    pub static BACKOFF = "scale-up-backoff", Error;
}

rule! {
    /// A group fits a pending pod and can grow, so a node should come.
    ///
    /// ## Why
    ///
    /// Where several groups would do, the expander picks one: `random` by default, and `least-waste` from 1.33.
    ///
    /// ## Example
    ///
    /// ```text
    /// pod triggered scale-up: [{general 3->4 (max: 10)}]
    /// ```
    ///
    /// ## Fix
    ///
    /// None is needed. If no node joins within 15 minutes, the group backs off.
    pub static EXPECTED = "scale-up-expected", Info;
}

rule! {
    /// The autoscaler does not act on a pending pod.
    ///
    /// ## Why
    ///
    /// It adds nodes only for pods that the scheduler has marked unschedulable. It passes over a pod that has a
    /// scheduling gate, that waits for a preemption, that is younger than the scale-up delay, or whose priority is
    /// below the cutoff of -10. A DaemonSet's pod is tied to one node, so no new node helps it.
    ///
    /// ## Example
    ///
    /// ```yaml
    /// spec:
    ///   priority: -100
    /// ```
    ///
    /// ## Fix
    ///
    /// Remove the gate, or give the pod a higher PriorityClass.
    pub static NOT_CONSIDERED = "scale-up-not-considered", Warning;
}
