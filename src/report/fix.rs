//! What to do about a finding.

use serde::Serialize;

use crate::base::{Kind, ObjectRef, Origin, shell};

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Fix {
    /// What it does, as an imperative sentence.
    pub summary: String,
    /// Built with [`shell`].
    #[serde(skip_serializing_if = "Option::is_none")]
    pub command: Option<String>,
    /// Its side effects.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub caution: Option<String>,
    /// Stands for the summary beside a command on a terminal: `To undo`, `To run fewer`.
    #[serde(skip)]
    pub label: Option<&'static str>,
    /// Whether the command edits the object in the cluster, where GitOps or an operator may undo it.
    #[serde(skip)]
    pub edits: Option<ObjectRef>,
    /// The command's merge patch, so that it can be aimed at the object's owner instead.
    #[serde(skip)]
    pub patch: Option<serde_json::Value>,
    #[serde(skip)]
    pub sets_count: bool,
    #[serde(skip)]
    pub replacement: Option<Replacement>,
}

/// An edit of a manifest that has one right answer, for `lint --fix`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Replacement {
    /// The field whose value changes.
    pub field: Origin,
    pub old: String,
    pub new: String,
}

impl Fix {
    pub fn new(summary: impl Into<String>) -> Self {
        Self {
            summary: summary.into(),
            command: None,
            caution: None,
            label: None,
            edits: None,
            patch: None,
            sets_count: false,
            replacement: None,
        }
    }

    /// A command that only reads, or that creates something new.
    pub fn run(self, command: impl Into<String>) -> Self {
        Self { command: Some(command.into()), ..self }
    }

    /// `kubectl VERB` on an object, which it edits.
    pub fn edit(self, object: &ObjectRef, verb: &str, flags: &[&str]) -> Self {
        Self { edits: Some(object.clone()), ..self.run(shell::kubectl_on(object, verb, flags)) }
    }

    /// A scale that does nothing if the count has moved since.
    pub fn scale(self, workload: &ObjectRef, from: i32, to: i32) -> Self {
        let counts = [&*format!("--current-replicas={from}"), &format!("--replicas={to}")];
        Self { sets_count: true, ..self.edit(workload, "scale", &counts) }
    }

    /// `setting` is `--requests=cpu=10m`, or the like.
    pub fn set_resources(self, workload: &ObjectRef, container: &str, setting: &str) -> Self {
        self.edit(workload, "set resources", &["-c", container, setting]).changing_pods_of(workload)
    }

    /// Warns of what an edit of the pod template does.
    pub fn changing_pods_of(self, workload: &ObjectRef) -> Self {
        let effect = match workload.kind {
            Kind::ReplicaSet | Kind::ReplicationController => {
                "Running pods keep their old spec: delete them one at a time."
            }
            _ => "This restarts the pods.",
        };
        self.caution(format!("{effect} Change the manifest too."))
    }

    /// A merge patch, which custom resources take too.
    pub fn patch(self, object: &ObjectRef, patch: &serde_json::Value) -> Self {
        Self { patch: Some(patch.clone()), ..self.edit(object, "patch", &["--type=merge", "-p", &patch.to_string()]) }
    }

    /// A budget may have only one of its two amounts.
    pub fn allow_one_eviction(self, budget: &ObjectRef) -> Self {
        self.patch(budget, &serde_json::json!({"spec": {"minAvailable": null, "maxUnavailable": 1}}))
    }

    pub fn caution(self, caution: impl Into<String>) -> Self {
        let caution = caution.into();
        Self {
            caution: Some(self.caution.as_ref().map_or(caution.clone(), |first| format!("{first} {caution}"))),
            ..self
        }
    }

    /// Gives the command the flags that choose the cluster, and says so if nothing chooses its namespace.
    pub(super) fn aim(&mut self, flags: &[String]) {
        const ASTRAY: &str = "No namespace was seen, so this acts on your current one: add -n for another.";
        let Some(command) = &mut self.command else { return };
        *command = shell::aimed(command, flags);
        let has_said_so = self.caution.as_ref().is_some_and(|caution| caution.ends_with(ASTRAY));
        if !has_said_so && shell::changes_current_namespace(command) {
            *self = self.clone().caution(ASTRAY);
        }
    }

    pub fn labelled(self, label: &'static str) -> Self {
        Self { label: Some(label), ..self }
    }

    pub fn replacing(self, replacement: Replacement) -> Self {
        Self { replacement: Some(replacement), ..self }
    }
}
