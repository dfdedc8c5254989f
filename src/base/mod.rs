//! Small values that every other layer shares.

mod arguments;
mod confidence;
mod gap;
pub mod instant;
mod kind;
mod known;
mod origin;
mod pick;
mod portion;
mod printable;
mod quantity;
mod reference;
mod repository;
pub mod script;
mod selector;
pub mod shell;
pub mod time;
pub mod tree;
pub mod url;
pub mod words;

pub use arguments::{Arguments, Flag};
pub use confidence::Confidence;
pub use gap::{Gap, Source};
pub use kind::{Kind, split_group};
pub use known::{Known, may_be_same};
pub use origin::{LIVE, Origin, SourceName, column_offset, live_source};
pub use pick::{stem, word_after};
pub use portion::{Portion, Size};
pub use printable::printable;
pub use quantity::{Quantity, QuantityError};
pub use reference::{ObjectRef, is_in_names};
pub use repository::is_repository_root;
pub use selector::{Labels, Operator, Requirement, Selector};
pub use time::{Moment, Window};

/// Names and other short text. Up to 24 bytes need no allocation.
pub type Text = compact_str::CompactString;
