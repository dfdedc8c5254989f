//! JUnit XML: a failed test for each error and warning, and a passed one for each workload without any.

use std::io::{self, Write};

use foldhash::HashSet;
use itertools::Itertools;
use quick_junit::{NonSuccessKind, TestCase, TestCaseStatus, TestSuite};

use super::place::Repository;
use super::{level, message, open_findings};
use crate::base::printable;
use crate::report::{Finding, Report, Severity};

pub fn junit(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    let repository = Repository::current();
    let failures = open_findings(report).filter(|finding| level(finding) > Severity::Info);
    let faulty: HashSet<_> = failures.flat_map(Finding::objects).collect();
    let passed = report.subjects.iter().filter(|id| !faulty.contains(id)).map(|id| {
        let mut case = TestCase::new(printable(&format!("{} {id}", id.kind)), TestCaseStatus::success());
        case.set_classname("scaling");
        case
    });
    let unreadable = report.unreadable.iter().map(|reason| {
        let mut case = TestCase::new(printable(reason), TestCaseStatus::non_success(NonSuccessKind::Error));
        case.set_classname("unreadable");
        case
    });
    let mut suite = TestSuite::new("kubectl-whyscale");
    suite.add_test_cases(
        open_findings(report).map(|finding| case(finding, &repository)).chain(unreadable).chain(passed),
    );
    let mut document = quick_junit::Report::new("kubectl-whyscale");
    document.add_test_suite(suite);
    out.write_all(document.to_string().map_err(io::Error::other)?.as_bytes())
}

fn case(finding: &Finding, repository: &Repository) -> TestCase {
    let mut status = match level(finding) {
        Severity::Info => TestCaseStatus::skipped(),
        Severity::Warning | Severity::Error => TestCaseStatus::non_success(NonSuccessKind::Failure),
    };
    status
        .set_type(finding.severity.to_string())
        .set_message(printable(&finding.summary))
        .set_description(message(finding));
    // CI systems merge tests of one name, so the name says where.
    let place = finding.evidence.first().map(|origin| format!("at {origin}"));
    let name = [finding.subject.kind.to_string(), finding.subject.to_string()].into_iter().chain(place).join(" ");
    let mut case = TestCase::new(printable(&name), status);
    case.set_classname(finding.rule.name);
    if let Some(place) = repository.place_of(finding) {
        case.extra.insert("file".into(), printable(&place.path).into());
        case.extra.extend(place.line.map(|line| ("line".into(), line.to_string().into())));
    }
    case
}
