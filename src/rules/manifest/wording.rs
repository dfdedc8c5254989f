//! How a refused manifest is spoken of.

use std::fmt::Display;

use crate::base::ObjectRef;

/// `Deployment shop/web`
pub fn full_name(id: &ObjectRef) -> String {
    format!("{} {id}", id.kind.noun())
}

pub fn will_refuse(object: impl Display, fault: impl Display) -> String {
    format!("The API server will refuse {object}: {fault}.")
}

/// The advice for a count that is right but for its quotes.
pub fn unquote(count: &str) -> Option<String> {
    count.parse::<i32>().ok().filter(|number| *number >= 0).map(|number| format!("Write {number}, without quotes."))
}

pub fn will_refuse_pods(workload: &ObjectRef, fault: &str) -> String {
    format!("New pods of {workload} will be refused: {fault}.")
}
