//! Runs the real binary, as a user would, with no cluster in reach.

#![allow(dead_code, reason = "each test binary uses a part")]

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde_json::Value;

pub fn testdata(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("testdata").join(path)
}

pub fn whyscale() -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_kubectl-whyscale"));
    command.env("KUBECONFIG", "/dev/null").env("TZ", "UTC").env("NO_COLOR", "1");
    command.env_remove("COLUMNS").env_remove("CLICOLOR_FORCE").env_remove("KUBERNETES_SERVICE_HOST");
    command
}

#[derive(Debug)]
pub struct Run {
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Run {
    pub fn of(command: &mut Command, stdin: impl AsRef<[u8]>) -> Self {
        let input = stdin.as_ref();
        let mut child = command
            .stdin(if input.is_empty() { Stdio::null() } else { Stdio::piped() })
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        let pipe = child.stdin.take();
        let output = std::thread::scope(|scope| {
            // A command that refuses its input may close the pipe early.
            scope.spawn(move || pipe.map(|mut pipe| pipe.write_all(input)));
            child.wait_with_output().unwrap()
        });
        let text = |bytes| String::from_utf8(bytes).expect("the output is UTF-8");
        Self { status: output.status.code(), stdout: text(output.stdout), stderr: text(output.stderr) }
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|_| panic!("no JSON: {self:?}"))
    }
}

/// Runs `ARGS` with `stdin`, which `-f -` reads.
pub fn run(args: &str, stdin: impl AsRef<[u8]>) -> Run {
    Run::of(whyscale().args(shlex::split(args).unwrap()), stdin)
}

/// What `ARGS` print in the folder of a case.
pub fn in_case(case: &str, args: &str) -> String {
    Run::of(whyscale().current_dir(testdata(&format!("cases/{case}"))).args(args.split(' ')), "").stdout
}

/// The JSON report of `ARGS -f -` on this evidence.
#[track_caller]
pub fn report(args: &str, evidence: impl AsRef<[u8]>) -> Value {
    run(&format!("{args} -f - -o json"), evidence).json()
}

pub fn finding<'a>(report: &'a Value, rule: &str) -> Option<&'a Value> {
    report["findings"].as_array()?.iter().find(|finding| finding["rule"] == rule)
}
