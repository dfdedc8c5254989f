//! The client, and what can go wrong with one request.

use std::fmt;
use std::time::Duration;

use anyhow::{Result, anyhow};
use http::header::RETRY_AFTER;
use http::{Response, StatusCode};
use k8s_openapi::apimachinery::pkg::version::Info;
use kube::client::{AuthError, Body, ConfigExt};
use kube::{Client, Config};
use serde::de::DeserializeOwned;
use tower::Layer;

use super::{Settings, pinned};
use crate::base::{printable, url};

const USER_AGENT: &str = concat!(env!("CARGO_PKG_NAME"), "/", env!("CARGO_PKG_VERSION"));
const RETRIES: u32 = 5;

#[derive(Clone)]
pub struct Api {
    pub client: Client,
    timeout: Option<Duration>,
}

impl Api {
    pub(super) fn new(settings: &Settings) -> Result<Self> {
        let mut config = settings.config.clone();
        config.headers.push((http::header::USER_AGENT, http::HeaderValue::from_static(USER_AGENT)));
        let plugin = config.auth_info.exec.as_ref().and_then(|plugin| plugin.command.clone()).unwrap_or_default();
        let client = client(config).map_err(|error| match error {
            kube::Error::Auth(AuthError::AuthExecStart(cause)) => {
                anyhow!("cannot run the kubeconfig's credential plugin {plugin}: {cause}")
            }
            kube::Error::Auth(AuthError::AuthExecRun { out, .. }) => {
                let said = String::from_utf8_lossy(&out.stderr);
                anyhow!("{}", format!("the credential plugin {plugin} failed ({})\n{said}", out.status).trim_end())
            }
            other => anyhow!("cannot log in to {}: {}", settings.server(), root_cause(&other)),
        })?;
        Ok(Self { client, timeout: settings.timeout })
    }

    /// The body of a GET.
    pub async fn get(&self, path: &str, accept: &str) -> Result<Vec<u8>, Failure> {
        let attempts = self.get_when_admitted(path, accept);
        let Some(timeout) = self.timeout else { return attempts.await };
        let too_slow = |_| Failure::NoAnswer(format!("no answer within {timeout:?} (--request-timeout)"));
        tokio::time::timeout(timeout, attempts).await.map_err(too_slow)?
    }

    pub async fn get_json<T: DeserializeOwned>(&self, path: &str) -> Result<T, Failure> {
        parse(&self.get(path, JSON).await?)
    }

    pub(super) async fn version(&self) -> Option<String> {
        self.get_json("/version").await.ok().map(|version: Info| version.git_version)
    }

    /// A busy API server says when to ask again.
    async fn get_when_admitted(&self, path: &str, accept: &str) -> Result<Vec<u8>, Failure> {
        let no_answer = |error: kube::Error| Failure::NoAnswer(root_cause(&error));
        let mut retries = 0..RETRIES;
        loop {
            let request = http::Request::get(path).header(http::header::ACCEPT, accept).body(Body::empty());
            let request = request.map_err(|error| Failure::NoAnswer(error.to_string()))?;
            let response = self.client.send(request).await.map_err(no_answer)?;
            if let Some(delay) = retry_after(&response).filter(|_| retries.next().is_some()) {
                tokio::time::sleep(delay).await;
                continue;
            }
            let status = response.status();
            let body = response.into_body().collect_bytes().await.map_err(no_answer)?;
            return if status.is_success() { Ok(body.into()) } else { Err(Failure::of(status, &body)) };
        }
    }
}

pub const JSON: &str = "application/json";

pub fn parse<T: DeserializeOwned>(body: &[u8]) -> Result<T, Failure> {
    serde_json::from_slice(body).map_err(|error| Failure::NoAnswer(format!("the answer is not Kubernetes' ({error})")))
}

/// kube runs a credential plugin three times to build a client, and a login may take seconds or ask for a password.
/// So the credentials are got here, once, and laid over a client that has none but a certificate.
fn client(mut config: Config) -> kube::Result<Client> {
    let credentials = config.auth_layer()?;
    if credentials.is_some() {
        let user = &mut config.auth_info;
        (user.exec, user.auth_provider, user.token, user.token_file, user.password) = (None, None, None, None, None);
    }
    let namespace = config.default_namespace.clone();
    let bare = pinned::client(&config)?.map_or_else(|| Client::try_from(config), Ok)?;
    let Some(credentials) = credentials else { return Ok(bare) };
    let send = tower::service_fn(move |request| {
        let bare = bare.clone();
        async move { bare.send(request).await.map_err(tower::BoxError::from) }
    });
    Ok(Client::new(credentials.layer(send), namespace))
}

fn retry_after(response: &Response<Body>) -> Option<Duration> {
    let header = response.headers().get(RETRY_AFTER).filter(|_| response.status() == StatusCode::TOO_MANY_REQUESTS)?;
    header.to_str().ok()?.parse::<u8>().ok().map(|seconds| Duration::from_secs(seconds.into()))
}

/// The outer errors only name the libraries' layers.
pub fn root_cause(error: &(dyn std::error::Error + 'static)) -> String {
    std::iter::successors(Some(error), |error| error.source()).last().unwrap_or(error).to_string()
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Failure {
    Status { code: StatusCode, message: String },
    NoAnswer(String),
}

impl Failure {
    /// A proxy's error page is no Status, and says nothing worth showing.
    fn of(code: StatusCode, body: &[u8]) -> Self {
        let message = parse(body).map(|status: kube::core::Status| status.message).unwrap_or_default();
        Self::status(code, &message)
    }

    /// The message goes into gaps, and so into archives and recordings. It may quote a webhook's URL.
    pub(super) fn status(code: StatusCode, message: &str) -> Self {
        Self::Status { code, message: printable(&url::masked(message)).into_owned() }
    }

    pub fn is(&self, status: StatusCode) -> bool {
        matches!(self, Self::Status { code, .. } if *code == status)
    }

    pub(super) fn on_first_contact(&self, settings: &Settings) -> anyhow::Error {
        let server = settings.server();
        let proxy = settings.config.proxy_url.as_ref().and_then(|proxy| proxy.host());
        let route = proxy.map(|host| format!(" through the proxy {host}")).unwrap_or_default();
        if self.is(StatusCode::UNAUTHORIZED) {
            anyhow!("the cluster at {server} does not accept your credentials (401). Log in again")
        } else if self.is(StatusCode::FORBIDDEN) {
            anyhow!("the cluster at {server} does not let you in: {self}")
        } else {
            anyhow!(
                "cannot reach the cluster at {server}{route}: {self}\nSaved files need no cluster: read them with -f"
            )
        }
    }
}

impl std::error::Error for Failure {}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Status { code, message } if message.is_empty() => write!(f, "{code}"),
            Self::Status { code, message } => write!(f, "{message} ({})", code.as_u16()),
            Self::NoAnswer(cause) => f.write_str(cause),
        }
    }
}
