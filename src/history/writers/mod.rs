//! Who writes replicas, as data: one row for each program, and the ways to recognise it.

mod kubectl;
mod table;

pub use table::*;

use super::Cause;
use crate::base::{Kind, Origin};
use crate::objects::agent::{fits, holds_controller_manager, is_controller_manager, is_kubectl, program_of};
use crate::objects::{Caller, FieldOwner, Meta, Part, Write, service_account};

#[derive(Debug, PartialEq, Eq)]
pub struct Writer {
    /// The program, as `actor.tool` has it: `kubectl`, `Helm`, `Argo CD`.
    pub tool: &'static str,
    /// The way of writing, for prose: `kubectl scale`, `Helm`, `Argo CD`.
    pub name: &'static str,
    pub cause: Cause,
    /// Whether a person or a pipeline runs it, so that the user matters more than the program.
    pub is_run_by_hand: bool,
    /// Where to change the count so that this writer leaves it, as a sentence.
    pub advice: Option<&'static str>,
    /// For a program that deploys: how to leave the count to an autoscaler, as a sentence.
    pub unpinning: Option<&'static str>,
    /// For a program that deploys: when it overwrites an edit, and where to make the change instead.
    pub restores: (&'static str, &'static str),
    /// Whether its mark alone makes it a suspect: it alters workloads, though it neither deploys nor keeps a count.
    pub is_suspect_by_mark: bool,
    /// For a program that runs a workload's pods under another name, and so keeps it at 0: what to scale instead.
    pub stand_in: Option<&'static str>,
    /// Whether it writes by running kubectl, so that only its account tells it from a person.
    runs_kubectl: bool,
    /// User agents that it shares with other programs, which name it only where something else points to it.
    libraries: &'static [&'static str],
    /// Field managers, and user agents up to their first `/`. A final `*` stands for any ending, here and below.
    programs: &'static [&'static str],
    /// Users, and service accounts without their namespace. A leading `*` stands for a Helm release's prefix.
    accounts: &'static [&'static str],
    /// Labels and annotations that it leaves on what it manages: `key` or `key=value`.
    marks: &'static [&'static str],
}

impl Writer {
    /// The label or annotation that shows this program's hand in an object. It tells who deployed the object or keeps
    /// watch over it, not who scaled it.
    pub fn mark_on(&self, object: &Meta) -> Option<Origin> {
        [("annotations", &object.annotations), ("labels", &object.labels)].into_iter().find_map(|(place, entries)| {
            entries.iter().find_map(|(key, value)| {
                // Any other value may be a copy of the manifest, with its secrets.
                let mark = if self.leaves(key, value)? { format!("{key}: {value}") } else { key.to_owned() };
                Some(object.cite(&format!("metadata.{place}.{key}")).saying(&mark))
            })
        })
    }

    pub fn is_built_on(&self, agent: &str) -> bool {
        self.libraries.iter().any(|library| fits(library, agent))
    }

    fn leaves(&self, key: &str, value: &str) -> Option<bool> {
        self.marks.iter().find_map(|mark| match mark.split_once('=') {
            Some((name, wanted)) => (name == key && wanted.eq_ignore_ascii_case(value)).then_some(true),
            None => fits(mark, key).then_some(false),
        })
    }

    /// Whether a person chose the count, and no manifest or program.
    pub fn is_person(&self) -> bool {
        self.is_run_by_hand && !self.cause.is_deploy()
    }
}

/// If some program leaves this label or annotation: whether its value is part of the mark.
pub fn is_mark(key: &str, value: &str) -> Option<bool> {
    ALL.iter().find_map(|writer| writer.leaves(key, value))
}

/// The program behind an audited request.
pub fn of_write(write: &Write) -> Option<&'static Writer> {
    let caller = &write.caller;
    let agent = caller.user_agent.as_deref().map(program_of);
    let by_account = || of_account(caller);
    if agent.is_some_and(is_kubectl) {
        let wrapper = by_account().filter(|writer| writer.runs_kubectl);
        return wrapper.or(Some(kubectl::of_write(write)));
    }
    // Whatever it logs in as, the HPA is the only part of the controller manager that writes to /scale.
    if is_controller_manager(&caller.user, agent.unwrap_or_default()) && write.part == Part::Scale {
        return Some(&HPA);
    }
    let manager = caller.field_manager.as_deref();
    let by_program = manager.and_then(of_program).or_else(|| of_program(agent?));
    let by_kubectl_manager = || manager.filter(|name| kubectl::is_manager(name)).map(|_| kubectl::of_write(write));
    match by_program {
        // A console passes on its user's browser agent, so its account says more.
        Some(writer) if *writer == BROWSER => by_account().or(by_program),
        // Argo CD and others link kubectl as a library, and once kept its manager.
        _ => by_program.or_else(by_account).or_else(by_kubectl_manager),
    }
}

/// The program behind an entry of managedFields.
pub fn of_field_owner(owner: &FieldOwner) -> Option<&'static Writer> {
    match owner.manager.as_str() {
        name if holds_controller_manager(name) => owner.is_scale().then_some(&HPA),
        name if kubectl::is_manager(name) => Some(kubectl::of_manager(name, owner.is_scale(), owner.is_apply)),
        name => of_program(name),
    }
}

/// The programs whose labels or annotations an object carries, those that act unasked first.
pub fn marked_on(object: &Meta) -> impl Iterator<Item = (&'static Writer, Origin)> {
    ALL.iter().filter_map(|writer| Some((*writer, writer.mark_on(object)?)))
}

/// Whether the request only carries out an owner's count, or clears up after it.
pub fn is_follower(write: &Write) -> bool {
    const FOLLOWERS: [&str; 4] =
        ["deployment-controller", "deploymentconfig-controller", "generic-garbage-collector", "namespace-controller"];
    let is_generated = matches!(write.subject.kind, Kind::ReplicaSet | Kind::ReplicationController);
    let agent = write.caller.user_agent.as_deref().unwrap_or_default();
    match service_account(&write.caller.user) {
        // OpenShift's deployer pods resize ReplicationControllers; elsewhere it is a common name for a pipeline.
        Some((_, "deployer")) => write.subject.kind == Kind::ReplicationController,
        Some(("kube-system" | "openshift-infra", name)) if FOLLOWERS.contains(&name) => true,
        _ if is_controller_manager(&write.caller.user, agent) => {
            write.part != Part::Scale && write.subject.kind != Kind::Hpa
        }
        _ => is_generated && of_write(write) == Some(&ROLLOUTS),
    }
}

fn of_program(name: &str) -> Option<&'static Writer> {
    let name = program_of(name);
    ALL.iter().copied().find(|writer| writer.programs.iter().any(|program| fits(program, name)))
}

fn of_account(caller: &Caller) -> Option<&'static Writer> {
    let (namespace, name) = service_account(&caller.user).unwrap_or(("", &caller.user));
    // A person may be called anything, so only names that Kubernetes reserves count.
    if namespace.is_empty() && !name.starts_with("system:") {
        return None;
    }
    let is_account = |account: &&str| match account.split_once('/') {
        Some((home, account)) => home == namespace && fits(account, name),
        None => fits(account, name),
    };
    ALL.iter().copied().find(|writer| writer.accounts.iter().any(is_account))
}
