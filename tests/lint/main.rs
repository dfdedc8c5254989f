//! `lint`, and the rules that need only a spec.

mod citing;
#[path = "../common/mod.rs"]
mod common;
mod fix;
mod formats;
mod input;
mod rules;
mod snippets;

use std::fs;
use std::path::PathBuf;

use common::{Run, whyscale};
use itertools::Itertools;
use serde_json::Value;

/// A Git repository with these files.
struct Repository(tempfile::TempDir);

impl Repository {
    fn with<T: AsRef<[u8]>>(files: &[(&str, T)]) -> Self {
        let repository = Self(tempfile::tempdir().unwrap());
        fs::create_dir(repository.path(".git")).unwrap();
        for (name, content) in files {
            fs::create_dir_all(repository.path(name).parent().unwrap()).unwrap();
            fs::write(repository.path(name), content).unwrap();
        }
        repository
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn text(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    fn run_in(&self, folder: &str, args: &str) -> Run {
        Run::of(whyscale().current_dir(self.path(folder)).args(shlex::split(args).unwrap()), "")
    }

    fn lint(&self, args: &str) -> Run {
        self.run_in("", &format!("lint {args}"))
    }

    /// `RULE FILE` for each finding, with a `?` if it is merely possible.
    #[track_caller]
    fn findings(&self, args: &str) -> Vec<String> {
        let report = self.lint(&format!("{args} -o json")).json();
        let place = |finding: &Value| finding["evidence"][0]["source"].as_str().unwrap().to_owned();
        findings(&report).map(|finding| format!("{} {}", rule_of(finding), place(finding))).sorted().collect()
    }
}

fn findings(report: &Value) -> impl Iterator<Item = &Value> {
    report["findings"].as_array().unwrap().iter()
}

fn rule_of(finding: &Value) -> String {
    format!("{}{}", finding["rule"].as_str().unwrap(), if finding["confidence"] == "possible" { "?" } else { "" })
}

fn object(version: &str, kind: &str, name: &str, spec: &str) -> String {
    format!("---\napiVersion: {version}\nkind: {kind}\nmetadata:\n  name: {name}\nspec:\n  {spec}\n")
}

/// `web`, with `count` on line 7 and `resources` on line 15.
fn deployment(count: &str, resources: &str) -> String {
    let spec = format!(
        "{count}
  selector: {{matchLabels: {{app: web}}}}
  template:
    metadata: {{labels: {{app: web}}}}
    spec:
      containers:
      - name: app
        image: app
        resources: {{{resources}}}"
    );
    object("apps/v1", "Deployment", "web", &spec)
}

const SOUND: &str = "requests: {cpu: 500m, memory: 256Mi}";
const MISSPELT: &str = "requests: {cpu: 500m, memory: 200MB}";

fn hpa(name: &str, bounds: &str) -> String {
    let spec = format!("{{scaleTargetRef: {{apiVersion: apps/v1, kind: Deployment, name: web}}, {bounds}}}");
    object("autoscaling/v2", "HorizontalPodAutoscaler", name, &spec)
}
