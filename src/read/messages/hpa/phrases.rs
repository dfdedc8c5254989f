//! Picking words out of a message, which a terminal, a dashboard or a person may have cut short.

use crate::base::word_after;

pub fn after<'a>(text: &'a str, marker: &str) -> Option<&'a str> {
    text.split_once(marker).map(|(_, rest)| rest.trim_start())
}

/// The word after `marker`, unless the message ends with it: a cut need not leave an ellipsis.
pub fn whole_word_after<'a>(text: &'a str, marker: &str) -> Option<&'a str> {
    let word = word_after(text, marker).filter(|word| !is_elided(word))?;
    (unelided(after(text, marker)?.trim_end()) != word).then_some(word)
}

/// Without the ellipsis that marks a cut.
pub fn unelided(text: &str) -> &str {
    ["[...]", "...", "…"].iter().find_map(|ellipsis| text.strip_suffix(ellipsis)).map_or(text, str::trim_end)
}

pub fn is_elided(text: &str) -> bool {
    unelided(text) != text
}
