//! Makes one request, page by page, and decodes its answer.

use http::StatusCode;
use kube::api::LogParams;
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::task::{JoinHandle, spawn_blocking};

use super::api::{self, Api, Failure, JSON};
use super::catalog::version_path;
use super::request::{Part, Request};
use super::scale::{self, Count};
use crate::base::{Kind, ObjectRef, Origin, Source};
use crate::evidence::{Collector, Listing, Query};
use crate::objects::hpa::ApiService;
use crate::platform::AUTOSCALER_LOG_MINUTES;
use crate::read;

pub const PAGE_SIZE: u32 = 500;
/// How often a list is begun before giving up on a server that keeps forgetting it.
const LIST_ATTEMPTS: usize = 3;
/// The end of a log is what matters, and the whole may be hundreds of megabytes.
const LOG_LINES: i64 = 20_000;

/// An answer as it came, compressed with zstd: an object, one page of a list, or a log.
#[derive(Clone, Debug)]
pub struct Document {
    /// The source that its evidence cites.
    pub name: String,
    pub bytes: Vec<u8>,
}

/// Whether answers are kept once they are decoded. Those of a large cluster are most of a gigabyte.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Keep {
    Evidence,
    Documents,
}

#[derive(Debug, Default)]
pub struct Answer {
    pub seen: Collector,
    pub documents: Vec<Document>,
    /// Listed custom resources whose count could not be found.
    pub uncounted: Vec<ObjectRef>,
}

impl Answer {
    pub fn merge(&mut self, other: Self) {
        self.seen.merge(other.seen);
        self.documents.extend(other.documents);
        self.uncounted.extend(other.uncounted);
    }
}

#[derive(Clone, Copy)]
pub struct Fetcher<'a> {
    pub api: &'a Api,
    pub query: &'a Query,
    pub keep: Keep,
}

type Decoding = JoinHandle<anyhow::Result<Answer>>;

impl Fetcher<'_> {
    pub async fn fetch(self, request: &Request) -> Result<Answer, Failure> {
        let pieces = match &request.part {
            Part::All | Part::Labelled(_) | Part::Where(_) => self.list(request).await?,
            Part::Named(name) => vec![self.decode(request, self.object(request, name).await?)],
            Part::Health { group, version } => vec![self.decode(request, self.health(group, version).await?)],
            Part::Log { pod, container, source } => {
                let params = LogParams {
                    container: Some(container.to_string()),
                    since_seconds: (*source == Source::AutoscalerLog).then_some(AUTOSCALER_LOG_MINUTES * 60),
                    tail_lines: Some(LOG_LINES),
                    timestamps: true,
                    ..LogParams::default()
                };
                vec![self.decode(request, self.api.get(&request.log_url(pod, &params)?, "*/*").await?)]
            }
        };
        let mut answer = Answer::default();
        for piece in pieces {
            let decoded = piece.await.map_err(anyhow::Error::from).flatten();
            answer.merge(decoded.map_err(|error| Failure::NoAnswer(format!("{error:#}")))?);
        }
        if !matches!(request.part, Part::Named(_) | Part::Health { .. }) {
            answer.seen.cover(request.source(), None);
        }
        if request.part == Part::All {
            let origin = Origin::new(&request.origin().into(), None, &format!("the list of {request}"));
            let (kind, namespace) = (request.resource.kind.clone(), request.namespace.clone());
            answer.seen.listings.push(Listing { kind, namespace, origin });
        }
        Ok(answer)
    }

    /// The pages of a list are one snapshot, which the server keeps for a few minutes only.
    async fn list(self, request: &Request) -> Result<Vec<Decoding>, Failure> {
        for _ in 1..LIST_ATTEMPTS {
            match self.pages(request).await {
                Err(failure) if failure.is(StatusCode::GONE) => {}
                outcome => return outcome,
            }
        }
        self.pages(request).await
    }

    async fn pages(self, request: &Request) -> Result<Vec<Decoding>, Failure> {
        #[derive(Deserialize)]
        struct Page {
            #[serde(default)]
            metadata: k8s_openapi::apimachinery::pkg::apis::meta::v1::ListMeta,
        }
        let (mut pages, mut token) = (Vec::new(), None);
        loop {
            let page = self.api.get(&request.page_url(PAGE_SIZE, token)?, JSON).await?;
            token = api::parse::<Page>(&page)?.metadata.continue_.filter(|token| !token.is_empty());
            pages.push(if request.resource.has_custom_scale() {
                self.decode_scaled(request, &page).await?
            } else {
                self.decode(request, page)
            });
            if token.is_none() {
                return Ok(pages);
            }
        }
    }

    async fn object(self, request: &Request, name: &str) -> Result<Vec<u8>, Failure> {
        let url = request.object_url(name)?;
        if !request.resource.has_custom_scale() {
            return self.api.get(&url, JSON).await;
        }
        let scale_url = format!("{url}/scale");
        let (object, scale) = futures::join!(self.api.get_json(&url), self.api.get_json(&scale_url));
        let mut object: Value = object?;
        if let Ok(scale) = scale {
            scale::adopt(&mut object, &scale);
        }
        Ok(object.to_string().into_bytes())
    }

    /// One request for the definition stands in for one for each item's Scale.
    async fn decode_scaled(self, request: &Request, page: &[u8]) -> Result<Decoding, Failure> {
        let mut page: Value = api::parse(page)?;
        let items = page.get_mut("items").and_then(Value::as_array_mut).map(Vec::as_mut_slice).unwrap_or_default();
        let count = if items.is_empty() {
            Count::Usual
        } else {
            Count::of(&request.resource, self.api).await.unwrap_or(Count::Hidden)
        };
        let mut uncounted = Vec::new();
        for item in items {
            match &count {
                Count::Usual => {}
                Count::Elsewhere(paths) => paths.move_to_usual_places(item),
                Count::Hidden => uncounted.extend(scale::uncounted(item, &request.resource)),
            }
        }
        let decoding = self.decode(request, page.to_string().into_bytes());
        Ok(tokio::spawn(async { Ok(Answer { uncounted, ..decoding.await?? }) }))
    }

    /// The APIService as far as its API's own answer shows it.
    async fn health(self, group: &str, version: &str) -> Result<Vec<u8>, Failure> {
        let path = version_path(group, version);
        let (status, message) = match self.api.get(&path, JSON).await {
            Ok(_) => ("True", format!("{path} answers")),
            Err(failure) if failure.is(StatusCode::SERVICE_UNAVAILABLE) => ("False", format!("{path}: {failure}")),
            Err(failure) => return Err(failure),
        };
        let service = json!({
            "apiVersion": Kind::ApiService.api_version(),
            "kind": Kind::ApiService,
            "metadata": {"name": ApiService::name_of(group, version)},
            "status": {"conditions": [{"type": "Available", "status": status, "message": message}]},
        });
        Ok(service.to_string().into_bytes())
    }

    /// On another thread, while the next page is on its way.
    fn decode(self, request: &Request, bytes: Vec<u8>) -> Decoding {
        let (name, is_log) = (request.origin(), matches!(request.part, Part::Log { .. }));
        let (query, keep) = (self.query.clone(), self.keep);
        spawn_blocking(move || {
            let seen = if is_log {
                read::stream(&name, bytes.as_slice(), read::Options::new(&query))?
            } else {
                read::answer(&name, &bytes)?
            };
            let kept = (keep == Keep::Documents).then(|| zstd::encode_all(bytes.as_slice(), 1)).transpose()?;
            let documents = Vec::from_iter(kept.map(|bytes| Document { name, bytes }));
            Ok(Answer { seen, documents, uncounted: Vec::new() })
        })
    }
}
