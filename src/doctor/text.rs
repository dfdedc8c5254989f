//! A checkup as terminal text.

use itertools::Itertools;

use super::Checkup;
use crate::base::{Source, words};
use crate::cluster;
use crate::cluster::{Access, State};
use crate::render::Style;
use crate::render::text::page::{Line, Page, Row};

pub fn text(checkup: &Checkup, style: Style) -> String {
    let with_state = |state| checkup.sources.iter().filter(move |access| access.state == state);
    let scope = cluster::scope(checkup.namespace.as_deref());
    let make =
        [checkup.platform.map(|platform| platform.to_string()), checkup.version.clone(), Some(checkup.server.clone())];
    let mut page = Page::new(style);
    let lacking = with_state(State::Refused).chain(with_state(State::Failing)).count();
    let verdict = match lacking {
        0 => format!("You can read all that the API offers {scope}."),
        _ => format!("{} cannot be read {scope}, so answers will have gaps.", words::count(lacking, "source")),
    };
    page.headline(None, &verdict, None);
    page.quiet(&make.into_iter().flatten().join(", "));

    let row = |access: &Access| {
        let state = match access.state {
            State::Readable => "readable",
            State::Refused => "refused",
            State::Failing => "failing",
            State::Absent => "not found",
            State::Elsewhere => "outside the API",
        };
        vec![access.name.to_owned(), state.to_owned(), access.detail.clone().unwrap_or_default()]
    };
    page.table(&["SOURCE", "STATE", ""], &checkup.sources.iter().map(row).collect::<Vec<_>>());

    let command = |label: &str, shell: &String| (label.to_owned(), vec![Line::Command(shell.clone())]);
    let mut rows: Vec<Row> =
        Vec::from_iter(with_state(State::Refused).next().map(|_| command("Access", &checkup.how_to_grant)));
    // The other logs add little to a first answer, and each gap names its own.
    let logs = with_state(State::Elsewhere)
        .chain(with_state(State::Absent).filter(|access| style.is_verbose && access.source != Source::AuditLog));
    rows.extend(logs.filter_map(|access| Some(command(&words::capitalised(access.name), access.how_to_get.as_ref()?))));
    rows.extend(checkup.how_to_enable_audit.iter().map(|shell| command("To keep one", shell)));
    page.rows(&rows);

    for (title, yaml) in [
        ("The least RBAC (--print rbac):", &checkup.rbac),
        ("The smallest audit policy that says who scaled (--print audit-policy):", &checkup.audit_policy),
    ] {
        page.gap();
        page.paragraph(title);
        page.drawing(yaml.lines());
    }
    page.finish()
}
