//! Shares of a node, as answers print them.

use crate::objects::nodes::Share;

/// `57%`, rounded down so that a node just under a threshold does not seem to be at it.
pub fn percent(ratio: f64) -> String {
    format!("{}%", (ratio * 100.0 + 1e-9).floor())
}

/// `57% memory`
pub fn share_cell(share: &Share) -> String {
    format!("{} {}", percent(share.ratio), share.resource.as_deref().unwrap_or_default()).trim_end().to_owned()
}
