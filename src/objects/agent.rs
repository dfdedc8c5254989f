//! What a request's user and user agent say of the program that sent it.

use super::service_account;

pub const CONTROLLER_MANAGER: &str = "kube-controller-manager";
pub const KEDA_ACCOUNT: &str = "*keda-operator";

/// `kubectl` of `kubectl.exe/v1.30.2 (windows/amd64)`.
pub fn program_of(user_agent: &str) -> &str {
    let program = user_agent.split(['/', ' ']).next().unwrap_or_default();
    program.strip_suffix(".exe").unwrap_or(program)
}

/// Version managers and distributions rename the binary: `kubectl.1.29`, `kubectl-v1.30.2`, `oc`.
pub fn is_kubectl(user_agent: &str) -> bool {
    let is_version = |rest: &str| rest.trim_start_matches(['.', '-', '_', 'v']).starts_with(char::is_numeric);
    let name = program_of(user_agent);
    name == "oc" || name.strip_prefix("kubectl").is_some_and(|rest| rest.is_empty() || is_version(rest))
}

/// k3s and MicroK8s run it inside their one binary, and its clients take that binary's name.
pub fn holds_controller_manager(user_agent: &str) -> bool {
    matches!(program_of(user_agent), CONTROLLER_MANAGER | "k3s" | "kubelite")
}

/// By its program or, where the agent was not kept, by the user that its controllers share.
pub fn is_controller_manager(user: &str, user_agent: &str) -> bool {
    user == "system:kube-controller-manager" || holds_controller_manager(user_agent)
}

pub fn is_keda(user: &str) -> bool {
    service_account(user).is_some_and(|(_, name)| fits(KEDA_ACCOUNT, name))
}

/// A `*` at the end stands for anything, and one at the start for the name of a Helm release.
pub fn fits(pattern: &str, name: &str) -> bool {
    match (pattern.strip_prefix('*'), pattern.strip_suffix('*')) {
        (_, Some(start)) => name.starts_with(start),
        (Some(end), _) => name.strip_suffix(end).is_some_and(|release| release.is_empty() || release.ends_with('-')),
        _ => pattern.eq_ignore_ascii_case(name),
    }
}
