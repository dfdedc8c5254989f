//! URLs, whose login or parameters may hold a token.
//!
//! They are split as people write them, which a strict parser refuses: a password may hold an unescaped `/` or `?`,
//! and a query an `@`. Where a part may be either a login or an address, it is taken for a login.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::{Captures, Regex};

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("the pattern is valid")
}

struct Url<'a> {
    /// With its `://`, or empty.
    scheme: &'a str,
    has_login: bool,
    /// The host and the path.
    place: &'a str,
    /// A query, a fragment, or the `;name=value` of a connection string, with the mark that opens it.
    parameters: &'a str,
}

impl<'a> Url<'a> {
    fn split(url: &'a str) -> Self {
        static SCHEME: LazyLock<Regex> = LazyLock::new(|| pattern(r"^[\w+.-]*://"));
        let (scheme, rest) = url.split_at(SCHEME.find(url).map_or(0, |scheme| scheme.end()));
        let after_login = after_login(rest);
        let rest = after_login.unwrap_or(rest);
        let (place, parameters) = rest.split_at(rest.find(['?', '#', ';', '&']).unwrap_or(rest.len()));
        Self { scheme, has_login: after_login.is_some(), place, parameters }
    }
}

fn after_login(rest: &str) -> Option<&str> {
    // Each matches a start that shows that no login comes first.
    static PARAMETER: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"^([\w.-]+|\[[\w:.]+\])(:\d+)?(/[^@]*)?[?#;&][\w.-]+="));
    static PATH: LazyLock<Regex> = LazyLock::new(|| pattern(r"^([\w-]+\.[\w.-]+|\[[\w:.]+\](:\d+)?)[/?]"));
    static QUERY: LazyLock<Regex> = LazyLock::new(|| pattern(r"\?[\w.-]+="));
    let first = rest.find('@')?;
    let head = &rest[..QUERY.find_at(rest, first).map_or(rest.len(), |query| query.start())];
    // Of a list of brokers, a later one may have the login.
    let has_none = PARAMETER.is_match(rest) || PATH.is_match(rest) && !head.contains("://");
    head.rfind('@').filter(|_| !has_none).map(|end| &rest[end + 1..])
}

/// The URL without its login and its parameters.
pub fn address(url: &str) -> String {
    let Url { scheme, place, .. } = Url::split(url);
    [scheme, place].concat()
}

/// Text in which each URL has `redacted` for its login and its parameters.
pub fn masked(text: &str) -> Cow<'_, str> {
    static URL: LazyLock<Regex> = LazyLock::new(|| pattern(r#"://[^\s"]*[^\s"'\\:;,.)]"#));
    // Every value of a log line comes here, and to start a search costs more than this one does.
    if !text.contains("://") {
        return text.into();
    }
    URL.replace_all(text, |found: &Captures<'_>| {
        let Url { scheme, has_login, place, parameters } = Url::split(&found[0]);
        let login = if has_login { "redacted@" } else { "" };
        format!("{scheme}{login}{place}{}", masked_parameters(parameters))
    })
}

/// Those that say which metric was asked for stay, unless more may hide in them.
fn masked_parameters(parameters: &str) -> Cow<'_, str> {
    static EACH: LazyLock<Regex> = LazyLock::new(|| pattern("[^?#;&]+"));
    static KEPT: LazyLock<Regex> = LazyLock::new(|| pattern(r"^(query|labelSelector|timeout)=[^@\\]*$"));
    EACH.replace_all(
        parameters,
        |found: &Captures<'_>| {
            if KEPT.is_match(&found[0]) { found[0].to_owned() } else { "redacted".to_owned() }
        },
    )
}

#[cfg(test)]
mod tests {
    use itertools::iproduct;

    use super::*;

    #[test]
    fn only_the_address_is_left() {
        let passwords = ["a/b", "a?b", "a/b?c", "a@b/c", "/a", "a@b?c", "12/a", "12?a", "a'b", "a#b", "a;b=c", "a?b=c"];
        let logins = passwords.map(|password| format!("ci:{password}@"));
        let logins = logins.iter().map(String::as_str).chain(["", "ci@", "ab/cd@", "ci.bot:12/a@"]);
        let places = ["a.example:8443/x", "a:8443/x", "a", "[::1]/x"];
        for (login, place, query) in iproduct!(logins, places, ["", "?key=c", "?user=ci@b&key=c", "#key=c", ";key=c"]) {
            let url = format!("https://{login}{place}{query}");
            assert_eq!(address(&url), format!("https://{place}"), "{url}");
            let kept = masked(&url).replace("redacted", "").replace(['@', '?', '&', '#', ';'], "");
            assert_eq!(kept, format!("https://{place}"), "{url}");
        }
        assert_eq!(address("ci:ab@a.example/x?next=https://b"), "a.example/x");
    }

    #[test]
    fn text_keeps_all_else() {
        for (text, kept) in [
            ("https://ci:ab/cd@git.example/x.git?token=ef", "https://redacted@git.example/x.git?redacted"),
            (r#"Get "http://a:90/q?query=up&key=ab": refused"#, r#"Get "http://a:90/q?query=up&redacted": refused"#),
            (r"http://a/q?query=up\u0026key=ab", "http://a/q?redacted"),
            ("http://a/q?timeout=5s;key=ab", "http://a/q?timeout=5s;redacted"),
            ("http://a/q?query=up,http://ci:ab@b", "http://a/q?redacted"),
            ("'sqlserver://db:1433;password=a@b'; next", "'sqlserver://db:1433;redacted'; next"),
            ("nats://a.example:1/x,nats://ci:ab@b:1", "nats://redacted@b:1"),
            ("is https://a.example/b@c up? no", "is https://a.example/b@c up? no"),
        ] {
            assert_eq!((&*masked(text), &*masked(kept)), (kept, kept));
        }
    }
}
