//! Puts the results of several threads back in the order of their work, whichever finishes first.

use std::collections::BTreeMap;

pub struct InOrder<T> {
    next: usize,
    early: BTreeMap<usize, T>,
}

impl<T> Default for InOrder<T> {
    fn default() -> Self {
        Self { next: 0, early: BTreeMap::new() }
    }
}

impl<T> InOrder<T> {
    /// Takes the result for a place, counted from 0, and yields those that no longer wait for an earlier one.
    pub fn add(&mut self, place: usize, result: T) -> impl Iterator<Item = T> {
        self.early.insert(place, result);
        std::iter::from_fn(|| self.early.remove(&self.next).inspect(|_| self.next += 1))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_result_waits_for_those_before_it() {
        let mut order = InOrder::default();
        let yielded =
            [(1, 'b'), (3, 'd'), (0, 'a'), (2, 'c')].map(|(place, it)| order.add(place, it).collect::<String>());
        assert_eq!(yielded, ["", "", "ab", "cd"]);
    }
}
