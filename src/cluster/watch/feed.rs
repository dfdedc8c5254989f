//! Follows one resource: a list, then watches from its version, for as long as it takes.
//!
//! kube's `watcher` does as much, but does not say when it was blind or when it caught up, and what arrives late must
//! not be dated by its arrival.

use std::pin::pin;
use std::time::Duration;

use futures::{Stream, StreamExt};
use http::StatusCode;
use jiff::{SignedDuration, Timestamp};
use kube::api::{DynamicObject, ListParams, TypeMeta, WatchEvent, WatchParams};
use tokio::sync::mpsc::Sender;
use tokio::time::{Instant, sleep, timeout};

use super::Update;
use crate::base::Kind;
use crate::cluster::api::root_cause;
use crate::cluster::fetch::PAGE_SIZE;
use crate::cluster::scale::{Count, lacks_count};
use crate::cluster::{Api, Failure, Resource};
use crate::read::saved::Seen;

/// Watches are short, so that a connection that died in silence is noticed.
const WATCH_SECONDS: u32 = 60;
const SILENCE: Duration = Duration::from_secs(WATCH_SECONDS as u64 + 10);
/// How long after a break an update may still be one that was missed.
const CATCHING_UP: Duration = Duration::from_secs(1);
const TURN: Duration = Duration::from_millis(500);
/// A longer turn means that the process stood still, as when a laptop sleeps, and that what follows is old news.
const STALL: SignedDuration = SignedDuration::from_secs(2);
const FIRST_DELAY: Duration = Duration::from_millis(250);
const LONGEST_DELAY: Duration = Duration::from_secs(4);
/// An API server that has just started refuses everyone until it has read the roles.
const REFUSED_FOR_GOOD: Duration = Duration::from_secs(30);

pub struct Feed<'a> {
    api: &'a Api,
    resource: &'a Resource,
    objects: kube::Api<DynamicObject>,
    count: Count,
    fields: Option<String>,
    place: usize,
    updates: &'a Sender<(usize, Update)>,
    /// Where to resume. `None` calls for a list.
    version: Option<String>,
    /// Up to when nothing was missed.
    current_until: Option<Timestamp>,
    is_behind: bool,
    has_watched: bool,
}

impl<'a> Feed<'a> {
    /// Its updates carry `place`.
    pub fn new(
        api: &'a Api,
        resource: &'a Resource,
        namespace: Option<&str>,
        place: usize,
        updates: &'a Sender<(usize, Update)>,
    ) -> Self {
        let (client, served) = (api.client.clone(), resource.api_resource());
        Self {
            api,
            resource,
            objects: match namespace {
                Some(namespace) => kube::Api::namespaced_with(client, namespace, &served),
                None => kube::Api::all_with(client, &served),
            },
            count: Count::Usual,
            fields: (resource.kind == Kind::Event).then(|| "involvedObject.kind!=Pod".to_owned()),
            place,
            updates,
            version: None,
            current_until: None,
            is_behind: false,
            has_watched: false,
        }
    }

    pub async fn run(mut self) {
        let (mut delay, mut refused_since, mut has_complained) = (FIRST_DELAY, None, false);
        loop {
            let started = Instant::now();
            let outcome = self.list_and_watch().await;
            if !self.is_behind {
                (refused_since, has_complained) = (None, false);
            }
            if let Err(failure) = outcome {
                self.is_behind = true;
                refused_since = is_refusal(&failure).then(|| refused_since.unwrap_or(started));
                if refused_since.is_some_and(|since| !self.has_watched || since.elapsed() > REFUSED_FOR_GOOD) {
                    return self.send(Update::Refused(failure)).await;
                }
                // The version is too old, or after a restore from backup too new.
                if failure.is(StatusCode::GONE) || failure.is(StatusCode::GATEWAY_TIMEOUT) {
                    self.version = None;
                }
                if !failure.is(StatusCode::GONE) && !std::mem::replace(&mut has_complained, true) {
                    self.send(Update::Lost(failure)).await;
                }
            }
            if started.elapsed() > LONGEST_DELAY {
                delay = FIRST_DELAY;
            } else {
                sleep(delay).await;
                delay = LONGEST_DELAY.min(delay * 2);
            }
        }
    }

    async fn list_and_watch(&mut self) -> Result<(), Failure> {
        let version = match self.version.clone() {
            Some(version) => version,
            None => self.list().await?,
        };
        let params =
            WatchParams { field_selector: self.fields.clone(), timeout: Some(WATCH_SECONDS), ..WatchParams::default() };
        let events = answer(self.objects.watch(&params, &version)).await?;
        self.has_watched = true;
        self.follow(events).await
    }

    async fn follow(
        &mut self,
        events: impl Stream<Item = kube::Result<WatchEvent<DynamicObject>>>,
    ) -> Result<(), Failure> {
        let (mut events, connected) = (pin!(events), Instant::now());
        let (mut last_heard, mut backlog_ends) = (self.current_until, connected + CATCHING_UP);
        let mut last_turn = self.current_until.unwrap_or_default();
        loop {
            let next = timeout(TURN, events.next()).await;
            let now = Timestamp::now();
            if now.duration_since(std::mem::replace(&mut last_turn, now)) > STALL {
                (self.is_behind, backlog_ends) = (true, Instant::now() + CATCHING_UP);
            }
            match next {
                Ok(Some(event)) => {
                    self.take(event.map_err(failure)?).await?;
                    last_heard = self.current_until;
                }
                Ok(None) => return Ok(()),
                Err(_) if connected.elapsed() > SILENCE => {
                    self.current_until = last_heard;
                    return Err(silence());
                }
                Err(_) => {}
            }
            if !self.is_behind || Instant::now() > backlog_ends {
                self.caught_up(now, false).await;
            }
        }
    }

    async fn take(&mut self, event: WatchEvent<DynamicObject>) -> Result<(), Failure> {
        let (how, object) = match event {
            WatchEvent::Added(object) => (Seen::Created, object),
            WatchEvent::Modified(object) => (Seen::Updated, object),
            WatchEvent::Deleted(object) => (Seen::Deleted, object),
            WatchEvent::Bookmark(mark) => {
                self.version = Some(mark.metadata.resource_version);
                return Ok(());
            }
            WatchEvent::Error(status) => return Err(failure(kube::Error::Api(status))),
        };
        self.version.clone_from(&object.metadata.resource_version);
        self.send_object(object, how).await;
        Ok(())
    }

    /// Returns the list's version.
    async fn list(&mut self) -> Result<String, Failure> {
        self.count = timeout(SILENCE, Count::of(self.resource, self.api)).await.map_err(|_| silence())??;
        let began = Timestamp::now();
        let mut params =
            ListParams { field_selector: self.fields.clone(), limit: Some(PAGE_SIZE), ..ListParams::default() };
        loop {
            let page = answer(self.objects.list(&params)).await?;
            for object in page.items {
                self.send_object(object, Seen::Listed).await;
            }
            params.continue_token = page.metadata.continue_.filter(|token| !token.is_empty());
            if params.continue_token.is_none() {
                self.send(Update::Listed { began }).await;
                self.caught_up(began, true).await;
                return Ok(self.version.insert(page.metadata.resource_version.unwrap_or_default()).clone());
            }
        }
    }

    async fn caught_up(&mut self, until: Timestamp, has_relisted: bool) {
        let since = self.current_until.replace(until);
        if let Some(since) = since.filter(|_| self.is_behind) {
            self.send(Update::Resumed { since, has_relisted }).await;
        }
        self.is_behind = false;
    }

    async fn send_object(&self, object: DynamicObject, how: Seen) {
        let served = self.resource.api_resource();
        // The items of a list have no type of their own.
        let types = Some(TypeMeta { api_version: served.api_version, kind: served.kind });
        let mut object = serde_json::to_value(DynamicObject { types, ..object }).unwrap_or_default();
        match &self.count {
            Count::Elsewhere(paths) => paths.move_to_usual_places(&mut object),
            Count::Hidden if lacks_count(&object) => self.send(Update::CountHidden).await,
            Count::Hidden | Count::Usual => {}
        }
        let json = object.to_string();
        self.send(Update::Object { json, how, after: self.current_until.filter(|_| self.is_behind) }).await;
    }

    async fn send(&self, update: Update) {
        // The receiver goes only when the watch is over.
        let _ = self.updates.send((self.place, update)).await;
    }
}

async fn answer<T>(request: impl Future<Output = kube::Result<T>>) -> Result<T, Failure> {
    timeout(SILENCE, request).await.map_err(|_| silence())?.map_err(failure)
}

fn silence() -> Failure {
    Failure::NoAnswer(format!("no answer within {SILENCE:?}"))
}

fn failure(error: kube::Error) -> Failure {
    match error {
        kube::Error::Api(status) => Failure::status(
            StatusCode::from_u16(status.code).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR),
            &status.message,
        ),
        other => Failure::NoAnswer(root_cause(&other)),
    }
}

fn is_refusal(failure: &Failure) -> bool {
    [StatusCode::UNAUTHORIZED, StatusCode::FORBIDDEN, StatusCode::NOT_FOUND, StatusCode::METHOD_NOT_ALLOWED]
        .into_iter()
        .any(|code| failure.is(code))
}
