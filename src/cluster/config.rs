//! Which cluster to ask, and as whom: the kubeconfig or the pod's service account, under kubectl's flags.

use std::env;
use std::net::IpAddr;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context as _, Result, anyhow, bail};
use kube::Config;
use kube::config::{Context, Kubeconfig, NamedCluster, NamedContext};

use crate::base::{time, url, words};
use crate::platform::recognise::Clues;

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(30);
const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);

/// kubectl's connection flags, with kubectl's meanings.
#[derive(Clone, Debug, Default, clap::Args)]
#[command(next_help_heading = "Connection")]
pub struct ConnectionArgs {
    /// The kubeconfig file [default: $KUBECONFIG, else ~/.kube/config]
    #[arg(long, value_name = "PATH")]
    kubeconfig: Option<PathBuf>,
    /// The kubeconfig's context
    #[arg(long, value_name = "NAME")]
    context: Option<String>,
    /// Which cluster: of the kubeconfig, or of an export that holds several
    #[arg(long, value_name = "NAME")]
    pub cluster: Option<String>,
    /// The user to impersonate
    #[arg(long = "as", value_name = "USER")]
    as_user: Option<String>,
    /// How long to wait for each request; 0 for no limit [default: 30s]
    #[arg(long, value_name = "DURATION", value_parser = parse_timeout)]
    request_timeout: Option<Duration>,
    /// A group to impersonate; repeatable
    #[arg(long, value_name = "GROUP", hide_short_help = true)]
    as_group: Vec<String>,
    /// The UID to impersonate
    #[arg(long, value_name = "UID", hide_short_help = true)]
    as_uid: Option<String>,
    /// The kubeconfig's user
    #[arg(long, value_name = "NAME", hide_short_help = true)]
    user: Option<String>,
    /// The API server's address
    #[arg(short, long, value_name = "URL", hide_short_help = true)]
    server: Option<String>,
    /// A bearer token
    #[arg(long, hide_short_help = true)]
    token: Option<String>,
    /// The certificate of the server's authority
    #[arg(long, value_name = "PATH", hide_short_help = true)]
    certificate_authority: Option<String>,
    /// A client certificate
    #[arg(long, value_name = "PATH", hide_short_help = true)]
    client_certificate: Option<String>,
    /// The client certificate's key
    #[arg(long, value_name = "PATH", hide_short_help = true)]
    client_key: Option<String>,
    /// The name that the server's certificate must have
    #[arg(long, value_name = "NAME", hide_short_help = true)]
    tls_server_name: Option<String>,
    /// Do not check the server's certificate
    #[arg(long, value_name = "BOOL", hide_short_help = true)]
    #[arg(num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    insecure_skip_tls_verify: Option<bool>,
    /// Do not ask for compressed answers
    #[arg(long, hide_short_help = true)]
    disable_compression: bool,
}

/// Everything needed to connect. Nothing has been contacted or run yet.
#[derive(Clone, Debug)]
pub struct Settings {
    pub(super) config: Config,
    pub(super) timeout: Option<Duration>,
    pub(super) flags: Vec<String>,
    /// The kubeconfig's name for the cluster.
    cluster_name: String,
}

impl Settings {
    /// `has_files`: `--cluster` may then name a cluster of an export, and not one of the kubeconfig.
    pub fn load(args: &ConnectionArgs, has_files: bool) -> Result<Self> {
        let kubeconfig = args.read_kubeconfig()?;
        let mut args = args.clone();
        args.cluster.take_if(|name| has_files && kubeconfig.clusters.iter().all(|cluster| cluster.name != *name));

        let (mut config, cluster_name) = match args.context_in(&kubeconfig)? {
            Some(context) => (args.config_of(kubeconfig, &context)?, context.cluster),
            None if env::var_os("KUBERNETES_SERVICE_HOST").is_some() => {
                (Config::incluster().map_err(|error| anyhow!("cannot use this pod's account: {error}"))?, String::new())
            }
            None => bail!("no cluster is configured. Choose one with --context or --kubeconfig, or read files with -f"),
        };
        args.override_user(&mut config);
        config.disable_compression |= args.disable_compression;
        config.connect_timeout = Some(CONNECT_TIMEOUT);
        // kube would retry a 503 for minutes, and that is how a metrics API says that it is down.
        config.default_retry = false;
        let timeout = Some(args.request_timeout.unwrap_or(DEFAULT_TIMEOUT)).filter(|timeout| !timeout.is_zero());
        Ok(Self { config, timeout, flags: args.flags(), cluster_name })
    }

    /// The context's namespace.
    pub fn namespace(&self) -> &str {
        Some(self.config.default_namespace.as_str()).filter(|name| !name.is_empty()).unwrap_or("default")
    }

    /// Without any password that the address holds.
    pub fn server(&self) -> String {
        let url = &self.config.cluster_url;
        let port = url.port().map(|port| format!(":{port}")).unwrap_or_default();
        format!("{}://{}{port}", url.scheme_str().unwrap_or("https"), url.host().unwrap_or_default())
    }

    pub(super) fn clues(&self) -> Clues<'_> {
        let plugin = self.config.auth_info.exec.as_ref();
        let mut variables = plugin.iter().flat_map(|plugin| plugin.env.iter().flatten());
        let profile = variables.find(|variable| variable.get("name").is_some_and(|name| name == "AWS_PROFILE"));
        Clues {
            host: self.config.cluster_url.host().unwrap_or_default(),
            cluster: &self.cluster_name,
            plugin_arguments: plugin.and_then(|plugin| plugin.args.as_deref()).unwrap_or_default(),
            aws_profile: profile.and_then(|variable| variable.get("value")).map(String::as_str),
        }
    }

    /// `-n`, else the context's; `None` for `-A`.
    pub fn scope<'a>(&'a self, typed: Option<&'a str>, is_everywhere: bool) -> Option<&'a str> {
        (!is_everywhere).then(|| typed.unwrap_or(self.namespace()))
    }
}

impl ConnectionArgs {
    /// As in kubectl, only a file named by the flag has to exist.
    pub(super) fn read_kubeconfig(&self) -> Result<Kubeconfig> {
        let paths = match (&self.kubeconfig, env::var_os("KUBECONFIG").filter(|paths| !paths.is_empty())) {
            (Some(path), _) => vec![path.clone()],
            (None, Some(paths)) => env::split_paths(&paths).filter(|path| path.exists()).collect(),
            (None, None) => {
                Vec::from_iter(env::home_dir().map(|home| home.join(".kube/config")).filter(|p| p.exists()))
            }
        };
        paths.iter().try_fold(Kubeconfig::default(), |merged, path| {
            // A YAML error goes on to quote the file, which holds credentials.
            let first_line = |error: kube::config::KubeconfigError| match error {
                kube::config::KubeconfigError::ReadConfig(cause, _) => anyhow!(cause),
                other => anyhow!("{}", other.to_string().lines().next().unwrap_or_default()),
            };
            let next = Kubeconfig::read_from(path).and_then(|next| merged.merge(next)).map_err(first_line);
            next.with_context(|| format!("cannot read the kubeconfig {}", path.display()))
        })
    }

    /// `None` if neither the kubeconfig nor the flags name a cluster.
    fn context_in(&self, kubeconfig: &Kubeconfig) -> Result<Option<Context>> {
        let name = self.context.as_ref().or(kubeconfig.current_context.as_ref()).filter(|name| !name.is_empty());
        let mut context = match name {
            Some(name) => find(&kubeconfig.contexts, "context", name, |entry| &entry.name)?.context.clone(),
            None if self.cluster.is_some() || self.server.is_some() => None,
            None => return Ok(None),
        }
        .unwrap_or_default();
        if let Some(user) = &self.user {
            context.user = Some(find(&kubeconfig.auth_infos, "user", user, |entry| &entry.name)?.name.clone());
        }
        context.cluster = self.cluster.clone().unwrap_or(context.cluster);
        Ok(Some(context))
    }

    fn config_of(&self, mut kubeconfig: Kubeconfig, context: &Context) -> Result<Config> {
        let mut cluster = match find(&kubeconfig.clusters, "cluster", &context.cluster, |entry| &entry.name) {
            Err(_) if self.server.is_some() && self.cluster.is_none() => None,
            found => found?.cluster.clone(),
        }
        .unwrap_or_default();
        let server = self.server.clone().or(cluster.server);
        cluster.server = server.map(|url| if url.contains("://") { url } else { format!("https://{url}") });
        cluster.tls_server_name = self.tls_server_name.clone().or(cluster.tls_server_name);
        if let Some(path) = &self.certificate_authority {
            (cluster.certificate_authority, cluster.certificate_authority_data) = (Some(path.clone()), None);
            cluster.insecure_skip_tls_verify = None;
        }
        cluster.insecure_skip_tls_verify = self.insecure_skip_tls_verify.or(cluster.insecure_skip_tls_verify);
        let has_own_proxy = cluster.proxy_url.as_ref().is_some_and(|url| !url.is_empty());

        let name = context.cluster.clone();
        kubeconfig.clusters = vec![NamedCluster { name: name.clone(), cluster: Some(cluster), ..Default::default() }];
        kubeconfig.contexts =
            vec![NamedContext { name: name.clone(), context: Some(context.clone()), ..Default::default() }];
        kubeconfig.current_context = Some(name);
        let mut config = Config::try_from(kubeconfig).map_err(|error| anyhow!("cannot use the kubeconfig: {error}"))?;
        // kubectl never takes HTTPS_PROXY for a cluster on this machine.
        config.proxy_url.take_if(|_| !has_own_proxy && config.cluster_url.host().is_some_and(is_loopback));
        Ok(config)
    }

    fn override_user(&self, config: &mut Config) {
        let user = &mut config.auth_info;
        if let Some(token) = &self.token {
            (user.token, user.token_file, user.exec, user.auth_provider) =
                (Some(token.clone().into()), None, None, None);
        }
        if let Some(path) = &self.client_certificate {
            (user.client_certificate, user.client_certificate_data) = (Some(path.clone()), None);
        }
        if let Some(path) = &self.client_key {
            (user.client_key, user.client_key_data) = (Some(path.clone()), None);
        }
        user.impersonate = self.as_user.clone().or(user.impersonate.take());
        user.impersonate_uid = self.as_uid.clone().or(user.impersonate_uid.take());
        if !self.as_group.is_empty() {
            user.impersonate_groups = Some(self.as_group.clone());
        }
    }

    /// Where no cluster is asked, `--cluster` names one of an export, and kubectl would not know it.
    pub fn flags_beside_files(&self) -> Vec<String> {
        Self { cluster: None, ..self.clone() }.flags()
    }

    /// The flags that choose the cluster and the user. A token or a password is never repeated.
    fn flags(&self) -> Vec<String> {
        let kubeconfig = self.kubeconfig.as_ref().map(|path| path.display().to_string());
        let server = self.server.as_deref().map(url::address);
        let is_insecure = self.insecure_skip_tls_verify.map(|is_insecure| is_insecure.to_string());
        let single = [
            ("kubeconfig", &kubeconfig),
            ("context", &self.context),
            ("cluster", &self.cluster),
            ("server", &server),
            ("certificate-authority", &self.certificate_authority),
            ("tls-server-name", &self.tls_server_name),
            ("insecure-skip-tls-verify", &is_insecure),
            ("user", &self.user),
            ("client-certificate", &self.client_certificate),
            ("client-key", &self.client_key),
            ("as", &self.as_user),
            ("as-uid", &self.as_uid),
        ];
        let single = single.into_iter().filter_map(|(flag, value)| Some((flag, value.as_ref()?)));
        let groups = self.as_group.iter().map(|group| ("as-group", group));
        single.chain(groups).map(|(flag, value)| format!("--{flag}={value}")).collect()
    }
}

fn find<'a, T>(entries: &'a [T], what: &str, name: &str, name_of: fn(&T) -> &String) -> Result<&'a T> {
    entries.iter().find(|entry| name_of(entry) == name).ok_or_else(|| {
        let known = if entries.is_empty() { "none".into() } else { words::list_some(entries.iter().map(name_of), 8) };
        anyhow!("the kubeconfig has no {what} named {name}. It has {known}")
    })
}

fn is_loopback(host: &str) -> bool {
    host == "localhost" || host.trim_matches(['[', ']']).parse().is_ok_and(|address: IpAddr| address.is_loopback())
}

/// A bare number is seconds.
fn parse_timeout(text: &str) -> Result<Duration, &'static str> {
    let seconds = text.parse::<u32>().ok().map(|seconds| Duration::from_secs(seconds.into()));
    seconds.or_else(|| Some(time::parse_duration(text)?.unsigned_abs())).ok_or("expected a duration such as 30s or 2m")
}
