//! A long input is sifted and read in parallel, and a short one is parsed line by line. Both give the same records.

use std::path::PathBuf;
use std::sync::LazyLock;

use itertools::Itertools;
use kubectl_whyscale::base::Source;
use kubectl_whyscale::evidence::{Collector, Query};
use kubectl_whyscale::read::{self, Options};
use proptest::prelude::*;
use proptest::sample::{Index, select};
use serde_json::{Value, json};

use crate::samples::{self, records};
use crate::seeded;

const CASES: [&str; 4] = ["hpa-up-and-down", "lookalike-names", "quota-and-eviction", "patch-edit-replace"];
const NAMESPACES: [&str; 5] = ["storefront", "live", "staging", "analytics", "search"];
/// Above the size up to which every line is parsed.
const LONG: usize = 1_400_000;

static LINES: LazyLock<Vec<String>> = LazyLock::new(|| {
    let files = CASES.iter().cartesian_product(["audit.log.gz", "controller-manager.log"]);
    let texts = files.map(|(case, file)| samples::text(&format!("recorded/{case}/{file}")));
    let exports = ["exports/gke-sink/sink.json", "exports/event-exporter/exporter.log"].map(samples::text);
    let old = "I0509 10:49:11.687356 1 a.go:1] Successful rescale of web, old size: 3, new size: 1, reason: low";
    texts.chain(exports).chain([format!("{old}\n").repeat(9)]).join("").lines().map(str::to_owned).collect()
});

#[derive(Clone, Copy, Debug)]
enum Spelling {
    Plain,
    SortedKeys,
    Spaced,
    EscapedLetters,
    Prefixed,
    Azure,
    Batch,
    CriPieces,
    DockerPieces,
}

use Spelling::{Azure, Batch, CriPieces, DockerPieces, EscapedLetters, Plain, Prefixed, SortedKeys, Spaced};

const SPELLINGS: [Spelling; 9] =
    [Plain, SortedKeys, Spaced, EscapedLetters, Prefixed, Azure, Batch, CriPieces, DockerPieces];

fn spell(line: &str, other: &str, spelling: Spelling, split: Index) -> String {
    const TIME: &str = "2027-01-02T07:37:04.5Z";
    let (start, end) = line.split_at(line.floor_char_boundary(split.index(line.len())));
    let parsed = || serde_json::from_str::<Value>(line).ok();
    match spelling {
        Plain => line.to_owned(),
        SortedKeys => parsed().map_or(line.to_owned(), |value| value.to_string()),
        Spaced => parsed().map_or(line.to_owned(), |value| format!("{value:#}").replace('\n', " ")),
        EscapedLetters => json!({"line": line}).to_string().replace('s', "\\u0073").replace('v', "\\u0076"),
        Prefixed => format!("[pod/a/b] {TIME} {line}"),
        Azure => json!({"properties": {"log": line}, "time": TIME}).to_string().replace('/', "\\/"),
        Batch => json!({"logEvents": [{"message": line}, {"message": other}]}).to_string(),
        CriPieces => format!("{TIME} stdout P {start}\n{TIME} stdout F {end}"),
        DockerPieces => [start, &format!("{end}\n")]
            .map(|piece| json!({"log": piece, "stream": "stdout", "time": TIME}))
            .iter()
            .join("\n"),
    }
}

fn in_scope(mut seen: Collector, query: &Query) -> Collector {
    let is_in_scope = |found: Option<&str>| query.namespace.as_deref().zip(found).is_none_or(|(a, b)| a == b);
    seen.writes.retain(|write| is_in_scope(write.subject.namespace()));
    seen.events.retain(|event| is_in_scope(event.subject.namespace()));
    seen
}

/// The lines that are cited, counted through all the files.
fn lines(seen: &Collector, lines_before: impl Fn(&str) -> u64) -> Vec<u64> {
    let origins = seen.writes.iter().map(|write| &write.origin).chain(seen.events.iter().map(|event| &event.origin));
    origins.map(|origin| lines_before(&origin.source) + origin.line.unwrap()).sorted().collect()
}

proptest! {
    #![proptest_config(seeded(16))]

    #[test]
    fn sifting_loses_nothing(
        namespace in prop::option::weighted(0.8, select(&NAMESPACES[..])),
        spellings in prop::collection::vec(select(&SPELLINGS[..]), 1..4),
        picks in prop::collection::vec(any::<(Index, Index)>(), 200),
        starts_with_a_document: bool,
    ) {
        let mut size = 0;
        // Runs of neighbouring lines, as a real log has.
        let places = picks.iter().cycle().flat_map(|(first, split)| (0..40).map(|step| (first.index(LINES.len()) + step, *split)));
        let spelt = places.map(|(place, split)| {
            spell(&LINES[place % LINES.len()], &LINES[place * 7 % LINES.len()], spellings[place / 16 % spellings.len()], split) + "\n"
        });
        let document = starts_with_a_document.then(|| "{\n \"a\": 1\n}\n".to_owned());
        let spelt = document.into_iter().chain(spelt).take_while(|record| { size += record.len(); size < LONG }).collect_vec();

        let folder = tempfile::tempdir().unwrap();
        let save = |name: &str, records: &[String]| -> PathBuf {
            std::fs::write(folder.path().join(name), records.concat()).unwrap();
            folder.path().join(name)
        };
        let mut before = 0;
        let parts = spelt.chunks(50).map(|part| {
            let name = format!("{before:07}");
            before += part.concat().lines().count();
            save(&name, part)
        });
        let query = Query { namespace: namespace.map(str::to_owned), ..Query::default() };
        let options = Options::new(&query);
        let parsed = in_scope(read::paths(&parts.collect_vec(), options).unwrap(), &query);
        let from_file = read::paths(&[save("whole", &spelt)], options).unwrap();
        let from_pipe = read::stream("pipe", spelt.concat().as_bytes(), options).unwrap();

        for sifted in [from_file, from_pipe].map(|seen| in_scope(seen, &query)) {
            let (found, expected) = (records(&sifted), records(&parsed));
            prop_assert_eq!(found.iter().zip_longest(&expected).find(|pair| pair.as_ref().both().is_none_or(|(a, b)| a != b)), None);
            prop_assert_eq!(lines(&sifted, |_| 0), lines(&parsed, |name| name[name.len() - 7..].parse().unwrap()));
        }
    }
}

fn read_long(text: &str, namespace: &str) -> Collector {
    let query = Query { namespace: Some(namespace.into()), ..Query::default() };
    read::stream("input", text.as_bytes(), Options::new(&query)).unwrap()
}

#[test]
fn a_sifted_log_still_covers_its_whole_time_and_reports_its_cut_end() {
    let line = |second| samples::scale("ana", 1, second).to_string() + "\n";
    let log = [line(0), line(1).repeat(LONG / line(1).len()), line(59)].concat();
    let seen = read_long(&log, "elsewhere");
    let span = seen.coverage.iter().find(|coverage| coverage.source == Source::AuditLog).unwrap();
    assert_eq!(span.to.unwrap().duration_since(span.from.unwrap()).as_secs(), 59);
    assert!(seen.writes.len() < 10);
    assert_eq!(read_long(&log[..log.len() - 9], "elsewhere").skipped[0].line, Some(log.lines().count() as u64));
}

#[test]
fn a_node_autoscalers_log_is_not_sifted_by_namespace() {
    let log = samples::text("nodes/backoff-after-access-denied/ca.log");
    let copies = LONG / log.len();
    assert_eq!(
        read_long(&log.repeat(copies), "elsewhere").events.len(),
        read_long(&log, "elsewhere").events.len() * copies
    );
}

#[test]
fn a_namespace_may_be_split_between_the_pieces_of_a_line() {
    let pieces = "2027-01-02T07:37:04Z stdout P I0102 07:37:04.5 1 a.go:1] \"Too many replicas\" replicaSet=\"sh\n\
                  2027-01-02T07:37:04Z stdout F op/web\" need=1 deleting=1\n";
    let copies = LONG / pieces.len();
    for start in ["", "{\n}\n"] {
        assert_eq!(read_long(&[start, &pieces.repeat(copies)].concat(), "shop").events.len(), copies);
    }
}

#[test]
fn objects_of_other_namespaces_are_kept() {
    let documents = (0..LONG / 50).map(|index| format!("kind: Node\nmetadata:\n  name: node-number-{index:07}\n"));
    assert_eq!(read_long(&documents.format("---\n").to_string(), "shop").objects.len(), LONG / 50);
}

#[test]
fn a_record_glued_to_another_or_to_a_cut_one_is_kept() {
    let log = samples::text("recorded/scale-to-zero/audit.log.gz");
    let line = |words: &[&str]| log.lines().find(|line| words.iter().all(|word| line.contains(word))).unwrap();
    let (read, write) = (line(&[r#""verb":"get""#]), line(&[r#""verb":"patch""#, "oncall@"]));
    for padding in [1, LONG / read.len()] {
        let update = line(&[r#""verb":"update""#, r#""responseObject":{"kind":"Deployment""#]);
        for first in [read, &read[..read.len() - 40], &read[..90], &update[..update.len() / 3]] {
            let around = format!("{read}\n").repeat(padding);
            let seen = read_long(&format!("{around}{first}{write}\n{around}"), "shop");
            assert_eq!(seen.writes.len(), 1, "after {} bytes, among {padding} lines", first.len());
            assert_eq!(seen.skipped.is_empty(), first == read);
        }
    }
}

#[test]
fn a_routine_line_is_passed_over_but_not_what_stands_beside_it() {
    let routine = r#"I0102 07:37:04.5 1 a.go:1] "Synced" replicaSet="shop/web""#;
    let resized = r#"I0102 07:37:04.5 1 a.go:1] "Too many replicas" replicaSet="shop/web" need=1 deleting=1"#;
    let around = format!("{routine}\n").repeat(LONG / routine.len() / 2);
    for gap in ["\n", "\t"] {
        assert_eq!(read_long(&format!("{around}{routine}{gap}{resized}\n{around}"), "shop").events.len(), 1);
    }
}

#[test]
fn an_abridged_record_keeps_the_cluster_that_a_shipper_added() {
    let log = samples::text("recorded/scale-to-zero/audit.log.gz");
    let tagged = |cluster| {
        log.lines().map(|line| format!("{},\"clusterName\":\"{cluster}\"}}\n", &line[..line.len() - 1])).join("")
    };
    let writes = |text: String| {
        let query = Query::default();
        read::stream("input", text.as_bytes(), Options { cluster: Some("prod"), ..Options::new(&query) })
            .unwrap()
            .writes
            .len()
    };
    let staging = tagged("staging").repeat(LONG / log.len() + 1);
    assert_eq!(writes(tagged("prod") + &staging), writes(tagged("prod")));
}
