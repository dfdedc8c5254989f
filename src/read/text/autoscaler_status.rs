//! The status of cluster-autoscaler, printed without its ConfigMap.

use std::iter;

use super::Item;
use super::command::Command;
use super::lines::{self, Line};
use super::paste::Paste;
use super::values::first_word;
use crate::read::decode::nodes::status;

pub fn read(lines: &[Line<'_>], paste: &mut Paste<'_>) -> Option<usize> {
    let first = lines.first().filter(|line| line.text.starts_with(['C', 'a', 'c', 't']))?;
    if !status::starts(&lines::join(lines.iter().take(2))) {
        return None;
    }
    // A loop prints one status after another.
    let opening = first_word(first.text).0;
    let may_be_own = |line: &&Line<'_>| first_word(line.text).0 != opening && Command::parse(line.text).is_none();
    let text = status::own_part(&lines::join(iter::once(first).chain(lines[1..].iter().take_while(may_be_own))));
    let end = first.number as usize + text.lines().count();
    let length = lines.partition_point(|line| (line.number as usize) < end);
    (paste.tap)(first.number, Item::Status(&text));
    status::read(&text, paste.source, Some(first.number.into()), paste.out);
    Some(length.max(1))
}
