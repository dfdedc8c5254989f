//! Reads all that a question needs, round by round.

use anyhow::{Result, bail};
use futures::future::join_all;

use super::fetch::{Answer, Document, Fetcher, Keep};
use super::plan::{Need, Outcome, Outcomes, Plan};
use super::request::{Request, check_namespace};
use super::{Cluster, refusals};
use crate::base::Kind;
use crate::evidence::{Collector, Query};

/// What a cluster showed. Its listings and gaps say what was seen in full, and what was refused.
#[derive(Debug)]
pub struct Survey {
    pub seen: Collector,
    /// Empty unless they were asked for.
    pub documents: Vec<Document>,
    /// With the type under the name that evidence knows it by.
    pub query: Query,
}

impl Cluster {
    /// `given` is what files showed: it may call for more requests, and can answer where the cluster cannot.
    pub async fn survey(&self, query: &Query, given: &Collector, keep: Keep) -> Result<Survey> {
        query.namespace.as_deref().map(check_namespace).transpose()?;
        let subject = query.type_word.as_deref().and_then(|word| self.catalog.named(word));
        let mut query = query.clone();
        match (&mut query.type_word, subject) {
            (Some(word), Some(resource)) => resource.respell(word),
            (Some(word), None) if given.is_empty() => bail!(self.unknown_type(word)),
            _ => {}
        }
        let fetcher = Fetcher { api: &self.api, query: &query, keep };
        let plan = Plan { catalog: &self.catalog, query: &query, subject, given };

        let objects = async {
            let (mut all, mut outcomes) = (Answer::default(), Outcomes::new());
            while let wanted = plan.next_round(&all.seen, &outcomes, &self.home)
                && !wanted.is_empty()
            {
                ask(fetcher, wanted, &mut all, &mut outcomes).await;
            }
            (all, outcomes)
        };
        let controller_logs = async {
            let (mut all, mut outcomes) = (Answer::default(), Outcomes::new());
            if subject.is_none_or(|resource| resource.is_namespaced) {
                let control_plane = self.control_plane().await;
                all.seen.cluster = control_plane.facts;
                let wanted = control_plane.controller_logs.into_iter().map(|log| (log, Need::Optional));
                ask(fetcher, wanted, &mut all, &mut outcomes).await;
            }
            all
        };
        let ((mut all, outcomes), controller_logs) = futures::join!(objects, controller_logs);
        all.seen.cluster = self.facts.clone();
        if given.is_empty() {
            refusals::ensure_answerable(&query, &outcomes, &all.seen)?;
        }
        all.merge(controller_logs);
        all.seen.listings.extend(plan.listings_by_discovery(&outcomes));
        all.seen.gaps.extend(refusals::undescribed(&self.catalog, &self.facts));
        refusals::record(&plan, &outcomes, &mut all.seen);
        if query.name.is_none() {
            all.seen.gaps.extend(refusals::uncounted(&all.uncounted, &self.facts));
        }
        Ok(Survey { seen: all.seen, documents: all.documents, query })
    }

    pub(super) fn unknown_type(&self, word: &str) -> String {
        const SIMILAR: f64 = 0.85;
        if Kind::new("Secret").answers_to(word) {
            return "Secrets have no bearing on scaling, and are never read".to_owned();
        }
        let names = self.catalog.resources().flat_map(|resource| resource.short_names.iter().chain([&resource.plural]));
        let scored = names.map(|name| (strsim::jaro_winkler(word, name), name)).filter(|(score, _)| *score >= SIMILAR);
        let near = scored.max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, name)| format!(". Did you mean {name}?"));
        let hint = near.unwrap_or_else(|| ". Name the subject as TYPE/NAME, such as deploy/web".to_owned());
        format!("the cluster has no resource type {word}{hint}")
    }
}

/// Makes the requests at once, and takes their answers in order.
async fn ask(
    fetcher: Fetcher<'_>,
    wanted: impl IntoIterator<Item = (Request, Need)>,
    all: &mut Answer,
    outcomes: &mut Outcomes,
) {
    let asked = wanted.into_iter().map(async |(request, need)| (fetcher.fetch(&request).await, request, need));
    for (answer, request, need) in join_all(asked).await {
        outcomes.insert(request, Outcome { need, failure: answer.map(|answer| all.merge(answer)).err() });
    }
}
