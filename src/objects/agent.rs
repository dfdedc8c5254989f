//! What a request's user agent says of the program that sent it.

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
    matches!(program_of(user_agent), "kube-controller-manager" | "k3s" | "kubelite")
}

/// By its program or, where the agent was not kept, by the user that its controllers share.
pub fn is_controller_manager(user: &str, user_agent: &str) -> bool {
    user == "system:kube-controller-manager" || holds_controller_manager(user_agent)
}
