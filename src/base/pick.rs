//! Picks parts out of names and messages.

/// A generated name without its last part: `web-5d9` of `web-5d9-x7k2p`.
pub fn stem(name: &str) -> Option<&str> {
    name.rsplit_once('-').map(|(stem, _)| stem)
}

/// The word that follows the first `marker`, without the quotes and punctuation around it.
pub fn word_after<'a>(text: &'a str, marker: &str) -> Option<&'a str> {
    let word = text.split_once(marker)?.1.split_whitespace().next()?;
    Some(word.trim_matches(['"', '\\', ',', ';', ':']))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_word_keeps_only_its_inner_punctuation() {
        assert_eq!(word_after(r#"User \"system:anonymous\": denied"#, "User"), Some("system:anonymous"));
        assert_eq!(word_after("for shop/web, which", "for "), Some("shop/web"));
        assert_eq!(word_after("ends with for ", "for "), None);
    }
}
