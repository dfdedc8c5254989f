//! A number of pods or nodes, or a percentage of them: `2`, `25%`.

use std::fmt;

use super::Text;

/// It keeps its text, so that an invalid one can be quoted.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Portion {
    text: Text,
    size: Option<Size>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Size {
    Number(u32),
    Percent(u32),
}

impl Portion {
    pub fn parse(text: &str) -> Self {
        let size =
            text.strip_suffix('%').map_or_else(|| text.parse().map(Size::Number), |it| it.parse().map(Size::Percent));
        Self { text: text.into(), size: size.ok() }
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    /// `None` if it is neither.
    pub fn size(&self) -> Option<Size> {
        self.size
    }

    pub fn of(&self, whole: u64) -> Option<u64> {
        self.size.map(|size| size.of(whole))
    }
}

impl fmt::Display for Portion {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

impl Size {
    /// How many of `whole`. A percentage rounds up.
    pub fn of(self, whole: u64) -> u64 {
        match self {
            Self::Number(number) => number.into(),
            Self::Percent(percent) => whole.saturating_mul(percent.into()).div_ceil(100),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_percentage_rounds_up() {
        let of_three = ["5", "0%", "1%", "66%", "67%", "-1", "1.5", "%"].map(|text| Portion::parse(text).of(3));
        assert_eq!(of_three, [Some(5), Some(0), Some(1), Some(2), Some(3), None, None, None]);
    }
}
