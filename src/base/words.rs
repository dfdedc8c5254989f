//! Small pieces of English.

use std::fmt::Display;

use itertools::Itertools;

/// `1 pod`, `3 pods`.
pub fn count<N: Copy + Display + PartialEq + From<u8>>(number: N, noun: &str) -> String {
    let ending = if number == N::from(1) { "" } else { "s" };
    format!("{number} {noun}{ending}")
}

pub fn pods(number: i32) -> String {
    count(number, "pod")
}

/// `a`, `a and b`, `a, b and c`.
pub fn list(items: impl IntoIterator<Item = impl Display>) -> String {
    match items.into_iter().collect_vec().as_slice() {
        [] => String::new(),
        [only] => only.to_string(),
        [most @ .., last] => format!("{} and {last}", most.iter().format(", ")),
    }
}

/// Like [`list`], but ending in `and 4 more` after `most` items.
pub fn list_some(items: impl IntoIterator<Item = impl Display>, most: usize) -> String {
    let mut items = items.into_iter();
    let shown = items.by_ref().take(most).map(|item| item.to_string()).collect_vec();
    let rest = items.count();
    list(shown.into_iter().chain((rest > 0).then(|| format!("{rest} more"))))
}

pub fn capitalised(text: &str) -> String {
    let mut characters = text.chars();
    characters.next().into_iter().flat_map(char::to_uppercase).chain(characters).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lists_read_as_english() {
        assert_eq!(list(["a", "b", "c"]), "a, b and c");
        assert_eq!(list_some(1..=5, 2), "1, 2 and 3 more");
        assert_eq!(list_some([1], 2), "1");
    }
}
