//! cluster-autoscaler's flags, and the behaviour that depends on its release.

use jiff::SignedDuration;

use crate::base::Known;
use crate::base::time::parse_duration;
use crate::objects::nodes::{Installation, Share, Version};
use crate::objects::{ContainerRole, Pod};

/// A flag that is not given, or not seen, has its default.
#[derive(Clone, Copy, Debug)]
pub struct Settings<'a> {
    pub version: Version,
    pub installation: Option<&'a Installation>,
    /// The flags in its log, which count where its command line was not seen.
    pub logged: &'a [(&'a str, &'a str)],
    /// The defaults of a cloud that runs it, where they differ from its own.
    pub preset: &'a [(&'a str, &'a str)],
}

impl<'a> Settings<'a> {
    fn flag(self, name: &str) -> Option<&'a str> {
        debug_assert!(Installation::bears_on_scaling(name), "{name} is not kept");
        match self.installation.map_or(Known::Unknown, |found| found.flag(name)) {
            Known::Unknown => self.preset.iter().chain(self.logged).rfind(|(flag, _)| *flag == name).map(|it| it.1),
            given => given.value(),
        }
    }

    /// The values of a flag that may be given many times, which a log shows as `[a b]`.
    pub(super) fn repeated(self, name: &str) -> impl Iterator<Item = &'a str> {
        let given = self.installation.and_then(|found| found.flags.as_ref());
        let logged = self.flag(name).filter(|_| given.is_none());
        let given = given.into_iter().flatten().filter(move |(flag, _)| flag == name).map(|(_, value)| value.as_str());
        given.chain(logged.into_iter().flat_map(|list| list.trim_matches(['[', ']']).split(' ')))
    }

    fn switch(self, name: &str, default: bool) -> bool {
        debug_assert!(Installation::is_switch(name));
        self.flag(name).map_or(default, |value| matches!(value, "1" | "t" | "T" | "true" | "True" | "TRUE"))
    }

    fn number<N: std::str::FromStr>(self, name: &str, default: N) -> N {
        self.flag(name).and_then(|value| value.parse().ok()).unwrap_or(default)
    }

    fn duration(self, name: &str, default_minutes: i64) -> SignedDuration {
        let parse = |value| if value == "0" { Some(SignedDuration::ZERO) } else { parse_duration(value) };
        self.flag(name).and_then(parse).unwrap_or(SignedDuration::from_mins(default_minutes))
    }

    pub fn is_from(self, minor: u16) -> bool {
        self.version.minor >= minor
    }

    /// Whether a change is in this release, given the first patch of each minor that has it. Later minors all do.
    fn has_patch(self, firsts: &[(u16, u16)]) -> bool {
        let Version { minor, patch } = self.version;
        firsts.iter().any(|first| minor == first.0 && patch >= first.1) || firsts.iter().all(|first| minor > first.0)
    }

    pub fn are_flags_seen(self) -> bool {
        let is_logged =
            [timer_flag(false), threshold_flag(false)].iter().all(|name| self.logged.iter().any(|it| it.0 == *name));
        is_logged || self.installation.is_some_and(Installation::shows_settings)
    }

    /// A part of a log may show one flag and not the others.
    fn is_seen(self, name: &str) -> bool {
        self.are_flags_seen() || self.flag(name).is_some()
    }

    pub fn scales_down(self) -> bool {
        self.switch("scale-down-enabled", true)
    }

    pub fn scales_down_unready(self) -> bool {
        self.switch("scale-down-unready-enabled", true)
    }

    /// Whether a node that is this full stays. Later releases let one go that is exactly at the threshold.
    pub fn keeps_node_at(self, ratio: f64, threshold: f64) -> bool {
        if self.has_patch(&[(32, 6), (33, 4), (34, 3)]) { ratio > threshold } else { ratio >= threshold }
    }

    pub fn ignores_daemon_sets(self) -> bool {
        self.switch("ignore-daemonsets-utilization", false)
    }

    pub fn ignores_mirror_pods(self) -> bool {
        self.switch("ignore-mirror-pods-utilization", false)
    }

    pub fn keeps_local_storage(self) -> bool {
        self.switch("skip-nodes-with-local-storage", true)
    }

    pub fn keeps_system_pods(self) -> bool {
        self.switch("skip-nodes-with-system-pods", true)
    }

    pub fn keeps_custom_controllers_pods(self) -> bool {
        !self.is_from(27) || self.switch("skip-nodes-with-custom-controller-pods", true)
    }

    /// The age from which a kube-system pod without a budget may be evicted. The flag's name is misspelt upstream.
    pub fn system_pod_timeout(self) -> Option<SignedDuration> {
        self.is_from(33).then(|| self.duration("blocking-system-pod-distruption-timeout", 60))
    }

    pub fn min_replica_count(self) -> i32 {
        self.number("min-replica-count", 0)
    }

    pub fn priority_cutoff(self) -> i32 {
        self.number("expendable-pods-priority-cutoff", -10)
    }

    /// Such a pod neither keeps a node nor gets one.
    pub fn is_expendable(self, pod: &Pod) -> bool {
        pod.spec.as_ref().is_some_and(|spec| spec.placement.priority < self.priority_cutoff())
    }

    /// 1.28 knows of native sidecars, and its scheduler refuses them.
    pub fn cannot_place(self, pod: &Pod) -> bool {
        let mut containers = pod.spec.iter().flat_map(|spec| &spec.containers);
        self.version.minor == 28 && containers.any(|container| container.role == ContainerRole::Sidecar)
    }

    pub fn unneeded_time(self, is_unready: bool) -> SignedDuration {
        self.duration(timer_flag(is_unready), if is_unready { 20 } else { 10 })
    }

    pub fn is_unneeded_time_seen(self, is_unready: bool) -> bool {
        self.is_seen(timer_flag(is_unready))
    }

    pub fn delay_after_add(self) -> SignedDuration {
        self.duration("scale-down-delay-after-add", 10)
    }

    pub fn delay_after_delete(self) -> SignedDuration {
        self.duration("scale-down-delay-after-delete", 0)
    }

    pub fn delay_after_failure(self) -> SignedDuration {
        self.duration("scale-down-delay-after-failure", 3)
    }

    /// Whether those three delays hold only the group concerned.
    pub fn are_delays_local(self) -> bool {
        self.switch("scale-down-delay-type-local", false)
    }

    pub fn new_pod_delay(self, pod: &Pod) -> SignedDuration {
        let own =
            pod.meta.annotations.get("cluster-autoscaler.kubernetes.io/pod-scale-up-delay").and_then(parse_duration);
        self.duration("new-pod-scale-up-delay", 0).max(own.filter(|_| self.is_from(26)).unwrap_or_default())
    }

    pub fn max_nodes(self) -> Option<usize> {
        Some(self.number("max-nodes-total", 0)).filter(|most| *most > 0)
    }

    /// Whether this many unready nodes stop all scaling.
    pub fn halts_at(self, unready: usize, nodes: usize) -> bool {
        let as_float = |number: usize| f64::from(u32::try_from(number).unwrap_or(u32::MAX));
        unready > self.number("ok-total-unready-count", 3)
            && as_float(unready) * 100.0 > as_float(nodes) * self.number("max-total-unready-percentage", 45.0)
    }

    pub fn expanders(self) -> impl Iterator<Item = &'a str> {
        self.flag("expander").unwrap_or(if self.is_from(33) { "least-waste" } else { "random" }).split(',')
    }

    pub fn emptied_node(self) -> EmptiedNode {
        if self.has_patch(&[(33, 5), (34, 4), (35, 1)]) {
            EmptiedNode::Tainted
        } else if self.has_patch(&[(32, 3)]) {
            EmptiedNode::Gone
        } else {
            EmptiedNode::Stays
        }
    }

    /// The threshold that a share is held against, and whether it was seen.
    pub fn threshold_for(self, share: &Share) -> (f64, bool) {
        let flag = threshold_flag(share.is_gpu());
        (self.number(flag, 0.5), self.is_seen(flag))
    }
}

fn threshold_flag(is_gpu: bool) -> &'static str {
    if is_gpu { "scale-down-gpu-utilization-threshold" } else { "scale-down-utilization-threshold" }
}

pub fn timer_flag(is_unready: bool) -> &'static str {
    if is_unready { "scale-down-unready-time" } else { "scale-down-unneeded-time" }
}

/// What topology spread sees of a node whose pods are being placed elsewhere.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EmptiedNode {
    /// It is a domain with no pods.
    Stays,
    /// The same, unless the constraint honours taints.
    Tainted,
    Gone,
}

#[cfg(test)]
mod tests {
    use super::*;

    fn release(text: &str) -> Settings<'static> {
        Settings { version: Version::parse(text).unwrap(), installation: None, logged: &[], preset: &[] }
    }

    #[test]
    fn backports_count_from_their_patch() {
        for (version, keeps) in
            [("1.31.9", true), ("1.32.5", true), ("1.32.6", false), ("1.34.2", true), ("v1.35.0", false)]
        {
            assert_eq!(release(version).keeps_node_at(0.5, 0.5), keeps, "{version}");
        }
        for (version, node) in [
            ("1.32.2", EmptiedNode::Stays),
            ("1.32.7", EmptiedNode::Gone),
            ("1.33.4", EmptiedNode::Gone),
            ("1.33.5", EmptiedNode::Tainted),
            ("1.35.0", EmptiedNode::Gone),
            ("1.36.0", EmptiedNode::Tainted),
        ] {
            assert_eq!(release(version).emptied_node(), node, "{version}");
        }
    }

    #[test]
    fn scaling_halts_only_past_both_limits() {
        assert!(release("1.31").halts_at(4, 8));
        assert!(!release("1.31").halts_at(3, 3));
        assert!(!release("1.31").halts_at(9, 20));
    }
}
