//! Finds the objects that the user asked about.

use std::fmt;

use itertools::Itertools;

use super::{Evidence, Skipped};
use crate::base::{Kind, ObjectRef, Selector, Text, may_be_same, printable, shell, words};
use crate::objects::nodes::{NodeMessage, Saying, Status};
use crate::objects::{Event, Message};

/// What the command line names. With no type, every subject in scope.
#[derive(Clone, Debug, Default)]
pub struct Query {
    /// As typed: `deploy`, `cronhpa`, `widgets.example.com`.
    pub type_word: Option<String>,
    pub name: Option<String>,
    /// `None` for every namespace.
    pub namespace: Option<String>,
    pub selector: Option<Selector>,
}

impl Query {
    pub fn kind(&self) -> Option<Kind> {
        self.type_word.as_deref().map(Kind::from_word)
    }

    /// Whether it asks for this type by name.
    pub fn names(&self, kind: &Kind) -> bool {
        self.type_word.as_ref().is_some_and(|word| kind.answers_to(word))
    }

    fn has_type_of(&self, id: &ObjectRef) -> bool {
        self.type_word.is_none() || self.names(&id.kind)
    }

    /// A record that shows no namespace may be in any.
    fn has_in_scope(&self, id: &ObjectRef) -> bool {
        may_be_same(self.namespace.as_deref(), id.namespace())
    }

    pub fn has_name_and_scope_of(&self, id: &ObjectRef) -> bool {
        self.name.as_ref().is_none_or(|name| id.name == name) && self.has_in_scope(id)
    }
}

#[derive(Debug)]
pub enum SubjectError {
    NotFound {
        query: Box<Query>,
        near: Vec<ObjectRef>,
        skipped: Vec<Skipped>,
    },
    Ambiguous {
        name: String,
        namespaces: Vec<Text>,
    },
    /// An HPA was asked for, and a log has HPA errors about these targets.
    OnlyTargets {
        name: String,
        targets: Vec<ObjectRef>,
    },
    LabelsUnknown,
}

impl std::error::Error for SubjectError {}

impl fmt::Display for SubjectError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NotFound { query, near, skipped } => {
                let kind = query.kind().map_or("workload, autoscaler or node".to_owned(), |kind| kind.to_string());
                write!(f, "found no {kind}")?;
                query.name.iter().try_for_each(|name| write!(f, " named {name}"))?;
                query.selector.iter().try_for_each(|selector| write!(f, " with the labels {selector}"))?;
                if !query.kind().is_some_and(|kind| kind.is_cluster_scoped()) {
                    query.namespace.iter().try_for_each(|namespace| write!(f, " in namespace {namespace}"))?;
                }
                if !near.is_empty() {
                    write!(f, ". Did you mean {}?", near.iter().map(arguments).join(" or "))?;
                }
                skipped.iter().try_for_each(|part| write!(f, "\n  Skipped {}", printable(&part.to_string())))
            }
            Self::Ambiguous { name, namespaces } => {
                write!(f, "{name} is in several namespaces: {}. Choose one with -n", words::list_some(namespaces, 20))
            }
            Self::OnlyTargets { name, targets } => write!(
                f,
                "the log shows no rescale by hpa/{name}, and its HPA errors name only their targets: {}. Ask about \
                 one of those, or add the HPA or --live",
                words::list_some(targets.iter().map(arguments), 5)
            ),
            Self::LabelsUnknown => f.write_str(
                "-l needs the objects' labels, which logs and events do not show. Add the objects, or --live",
            ),
        }
    }
}

fn arguments(id: &ObjectRef) -> String {
    shell::command(shell::subject(Some(&id.typed_name()), id.namespace()))
}

impl Evidence {
    /// The objects that a query names, in order. Without a type: the head of every family, nodes, and pending pods'
    /// families among them.
    pub fn subjects(&self, query: &Query) -> Result<Vec<ObjectRef>, SubjectError> {
        if let Some(autoscaler) = self.stand_in(query) {
            return Ok(vec![autoscaler.clone()]);
        }
        if query.selector.is_some() && self.seen.objects.is_empty() && !self.cluster().is_live {
            return Err(SubjectError::LabelsUnknown);
        }
        let is_selected = |id: &ObjectRef| {
            let has_labels =
                |selector: &Selector| self.objects_named(id).any(|object| selector.matches(&object.meta().labels));
            query.selector.as_ref().is_none_or(has_labels)
        };
        let is_named = |id: &ObjectRef| query.name.as_ref().is_none_or(|name| id.name == name);
        let found = self
            .ids
            .iter()
            .filter(|id| is_named(id) && query.has_type_of(id) && query.has_in_scope(id) && is_selected(id));
        if query.type_word.is_none() {
            let wants_nodes = query.namespace.is_none();
            let roots = found.map(|id| self.root_of(id)).filter(|id| wants_nodes || !id.kind.is_cluster_scoped());
            return Ok(roots.sorted_unstable().dedup().cloned().collect());
        }
        let found = found.cloned().collect_vec();
        let namespaces = found.iter().filter_map(|id| id.namespace.clone()).unique().collect_vec();
        match &query.name {
            _ if found.is_empty() => Err(self.not_found(query)),
            Some(_) if namespaces.len() > 1 => Err(SubjectError::Ambiguous { name: found[0].typed_name(), namespaces }),
            _ => Ok(found),
        }
    }

    fn not_found(&self, query: &Query) -> SubjectError {
        let of_hpas = self.events().iter().filter(|event| matches!(event.message, Message::Hpa(_)));
        let targets = of_hpas.map(|event| &event.subject).filter(|id| id.kind != Kind::Hpa && query.has_in_scope(id));
        let targets = targets.unique().cloned().collect_vec();
        let may_be_unnamed = query.kind() == Some(Kind::Hpa) && !self.has_all(&Kind::Hpa, query.namespace.as_deref());
        if let Some(name) = query.name.clone().filter(|_| may_be_unnamed && !targets.is_empty()) {
            let likeness = |id: &ObjectRef| strsim::jaro_winkler(&name, &id.name);
            let targets = targets.into_iter().sorted_by(|a, b| likeness(b).total_cmp(&likeness(a))).collect();
            return SubjectError::OnlyTargets { name, targets };
        }
        // It may be in a part that was not read.
        let skipped = self.skipped().iter().filter(|part| part.line.is_some()).take(3).cloned().collect();
        SubjectError::NotFound { query: Box::new(query.clone()), near: self.near(query), skipped }
    }

    /// The autoscaler's status, and one line of its log, count nodes without naming any. Where nothing names one, a
    /// question about them all goes to the autoscaler.
    fn stand_in(&self, query: &Query) -> Option<&ObjectRef> {
        let wants_all_nodes = query.kind() == Some(Kind::Node) && query.name.is_none() && query.selector.is_none();
        if !wants_all_nodes || !self.ids_of(&Kind::Node).is_empty() {
            return None;
        }
        let counts_nodes = |event: &&Event| {
            matches!(event.message, Message::Node(NodeMessage { says: Saying::NotRechecked { .. }, .. }))
        };
        let logged = || self.events().iter().find(counts_nodes).map(|event| &event.subject);
        self.all::<Status>().next().map(|status| &status.meta.id).or_else(logged)
    }

    /// What the user may have meant: the name under another type or namespace, or a similar name.
    fn near(&self, query: &Query) -> Vec<ObjectRef> {
        const SIMILAR: f64 = 0.8;
        // A lone word may be a name, even one that is a type too.
        let Some(name) = query.name.as_ref().or(query.type_word.as_ref()) else { return Vec::new() };
        let is_subject = |id: &&ObjectRef| {
            query.has_type_of(id) || id.kind == Kind::Hpa || id.kind.is_scalable() && self.root_of(id) == *id
        };
        let scored = self.ids.iter().filter(is_subject).map(|id| (strsim::jaro_winkler(name, &id.name), id));
        let similar = scored.filter(|(score, id)| {
            *score >= SIMILAR || strsim::osa_distance(name, &id.name) == 1 || id.name.contains(name.as_str())
        });
        let rank = |id: &ObjectRef| (query.has_type_of(id), query.has_in_scope(id));
        let best_first = similar.sorted_by(|a, b| b.0.total_cmp(&a.0).then(rank(b.1).cmp(&rank(a.1))));
        best_first.map(|(_, id)| id.clone()).take(3).collect()
    }
}

/// `TYPE/NAME` or `TYPE`, as a command has it.
pub fn typed_subject(type_word: Option<&str>, name: Option<&str>) -> Option<String> {
    type_word.map(|word| [word].into_iter().chain(name).join("/"))
}
