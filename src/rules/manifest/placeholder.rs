//! Text that a template has yet to fill in.

/// What envsubst, Flux, Maven or a template engine would replace.
pub fn is_placeholder(text: &str) -> bool {
    (text.trim_start_matches('"').starts_with(['$', '<', '@', '{']) && !is_rendered(text))
        || ["${", "{{", "#{", "((", "__"].iter().any(|mark| text.contains(mark))
}

/// A mapping, or what Jinja and Helm print for a value that is missing or of another type.
fn is_rendered(text: &str) -> bool {
    let text = text.trim_matches('"');
    matches!(text, "None" | "True" | "False") || text.starts_with("%!") || text.starts_with("{\"")
}

/// No valid name, label or count has one of these marks, and templates of every make have some.
pub fn is_unfilled(text: &str) -> bool {
    is_placeholder(text) || text.contains(['$', '<', '{', '(', '@', '*'])
}

/// Capitals in a count are a name for `sed` to replace, unless they are a unit.
pub fn is_unfilled_count(text: &str) -> bool {
    let is_name = text.contains(char::is_uppercase) && !text.trim_matches('"').starts_with(char::is_numeric);
    is_placeholder(text) || ((is_name || is_unfilled(text)) && !is_rendered(text))
}
