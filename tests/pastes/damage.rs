//! What copying does to a paste must not change its meaning, and no damage may crash the reader.

use itertools::Itertools;
use kubectl_whyscale::objects::hpa::Hpa;
use kubectl_whyscale::objects::nodes::Node;
use kubectl_whyscale::read::text::Format;
use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::RngSeed;

use crate::common::report;
use crate::{names, object, read, sample};

const SAMPLES: [&str; 12] = [
    "printed/describe.txt",
    "printed/get.txt",
    "printed/events.txt",
    "cases/recorded/hpa-limits/describe.txt",
    "cases/reported/too-few-replicas-v2beta2/question.txt",
    "cases/reported/zero-without-hpa/question.txt",
    "cases/reported/quota-in-the-old-event-table/terminal.txt",
    "cases/reported/hpa-undoes-itself-old-describe/describe.txt",
    "cases/reported/adapter-does-not-know-the-metric/terminal.txt",
    "cases/writers/cronhpa-and-hpa-on-one-deployment/ticket.txt",
    "cases/writers/keda-trigger-login-refused/describe.txt",
    "cases/nodes/karpenter-spot-has-too-few-options/describe.txt",
];

type Edit = fn(&str) -> String;

fn edited(text: &str, edit: Edit) -> String {
    text.lines().map(edit).join("\n")
}

#[test]
fn decoration_changes_nothing() {
    let edits: [(&str, Edit); 20] = [
        ("CRLF", |line| format!("{line}\r")),
        ("quoted", |line| format!("> {line}")),
        ("indented", |line| format!("    {line}")),
        ("padded", |line| format!("{line:200}")),
        ("non-breaking", |line| line.replace(' ', "\u{a0}")),
        ("framed", |line| format!("│ {line:200} │")),
        ("tmux", |line| format!("{line:200}│")),
        ("HTML", |line| format!("{}<br>", line.replace('<', "&lt;").replace('>', "&gt;"))),
        ("Markdown", |line| line.replace('<', r"\<").replace('>', r"\>").replace('*', r"\*")),
        ("Slack", |line| line.replace("keda.sh/v1alpha1", "<http://keda.sh/v1alpha1|keda.sh/v1alpha1>")),
        ("Jira", |line| format!("{{code:java}}{line}{{code}}")),
        ("remarks", |line| format!("{line}   <-- why \"this\"?")),
        ("cat -n", |line| format!("    12\t{line}")),
        ("bat", |line| format!("  12   │ {line}")),
        ("coloured", |line| format!("\x1b[32m{line}\x1b[0m")),
        ("GitHub Actions", |line| format!("2026-05-09T10:49:11.6870000Z {line}")),
        ("gh run view", |line| format!("deploy (prod)\tShow the HPA\t2026-05-09T10:49:11.6870000Z {line}")),
        ("GitLab", |line| format!("2026-05-09T10:49:11.687000Z 01O {line}")),
        ("Jenkins", |line| format!("[2026-05-09T10:49:11.687Z] {line}")),
        ("ts", |line| format!("May 09 10:49:11 {line}")),
    ];
    for path in SAMPLES {
        let text = sample(path);
        let plain = read(&text).seen;
        assert!(!plain.is_empty(), "{path}");
        let expected = format!("{plain:#?}");
        for (name, edit) in edits {
            let found = format!("{:#?}", read(&edited(&text, edit)).seen);
            let difference = expected
                .lines()
                .zip_longest(found.lines())
                .find(|pair| pair.clone().both().is_none_or(|(a, b)| a != b));
            assert_eq!(difference, None, "{path}, {name}");
        }
    }
}

#[test]
fn the_strings_of_json_keep_what_looks_like_decoration() {
    let json = r#"{"note": "a <-- b &quot; \\*"}"#;
    assert_eq!(read(json).foreign, [(1, Format::Json, format!("{json}\n"))]);
}

#[test]
fn labels_need_no_alignment() {
    let seen = read("Name: a\nRoles: <none>\nLabels: zone=b\n                pool=c\nTaints: <none>").seen;
    assert_eq!(object::<Node>(&seen, "a").meta.labels.get("pool"), Some("c"));
}

#[test]
fn double_spacing_loses_no_object_or_event() {
    for path in SAMPLES {
        let text = sample(path);
        let (plain, spaced) = (read(&text).seen, read(&edited(&text, |line| format!("{line}\n"))).seen);
        assert_eq!(names(&spaced), names(&plain), "{path}");
        assert_eq!(spaced.events.len(), plain.events.len(), "{path}");
    }
}

#[test]
fn a_terminals_edge_changes_no_message() {
    let text = "$ kubectl describe hpa web \\
    -n shop
Conditions:
  Type           Status  Reason                   Message
  AbleToScale    True    SucceededGetScale        the HPA controller was able to get the target's current scale
  ScalingActive  False   FailedGetResourceMetric  the HPA was unable to compute the replica count: failed to get cpu utilization: missing request for cpu in container proxy of Pod web-5d9c7b6f4d-x4mtq
Events:
  Type     Reason                   Age               From                       Message
  Warning  FailedGetResourceMetric  3s (x12 over 3m)  horizontal-pod-autoscaler  failed to get cpu utilization: missing request for cpu in container proxy of Pod web-5d9c7b6f4d-x4mtq";
    let meaning = |text: &str| {
        // Line numbers differ.
        let seen = read(text).seen;
        let status = format!("{:#?}", object::<Hpa>(&seen, "web").status);
        let status = status.lines().filter(|line| !line.trim().starts_with(char::is_numeric)).join("\n");
        format!("{:?} {status} {:?}", names(&seen), seen.events.iter().map(|event| &event.message).collect_vec())
    };
    for width in 64..=110 {
        let pieces = text.lines().flat_map(|line| line.as_bytes().chunks(width));
        let wrapped = pieces.map(|piece| std::str::from_utf8(piece).unwrap()).join("\n");
        assert_eq!(meaning(&wrapped), meaning(text), "{wrapped}");
    }
    let by_an_editor = text.replacen("count: ", "count:\n      ", 1).replacen("for cpu in ", "for cpu in\n", 1);
    assert_eq!(meaning(&by_an_editor), meaning(text));
}

#[test]
fn rows_of_one_width_are_not_joined() {
    let row = "  Warning  FailedGetScale  3s  horizontal-pod-autoscaler  deployments/scale.apps \"web\" not found";
    let seen = read(&format!("$ kubectl describe hpa web\nEvents:\n{row}\n{row}\nany idea why?")).seen;
    assert_eq!(seen.events.len(), 2);
    assert!(!format!("{seen:?}").contains("idea"));
}

fn damaged() -> impl Strategy<Value = String> {
    let insert = prop_oneof![
        Just(String::new()),
        "[ \t\n:/(),.%'\"<>{}\\[\\]=|`#$x0-9é审\u{a0}\r\x1b-]{1,4}",
        prop::sample::select(
            &["\n...\n", "\nEvents:\n", "\nName: x\n", "99999999999999999999", " Normal ", "\nNAME  AGE\n"][..]
        )
        .prop_map(String::from),
    ];
    let edits = prop::collection::vec((any::<Index>(), prop_oneof![0..4_usize, 0..400_usize], insert), 1..40);
    (prop::sample::select(SAMPLES.map(sample).to_vec()), edits).prop_map(|(mut text, edits)| {
        for (place, length, insert) in edits {
            let start = text.floor_char_boundary(place.index(text.len() + 1));
            text.replace_range(start..text.floor_char_boundary(start + length), &insert);
        }
        text
    })
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 1000, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn a_damaged_paste_cites_only_its_own_lines(text in damaged()) {
        let seen = read(&text).seen;
        let origins = seen.objects.iter().map(|object| &object.meta().origin).chain(seen.events.iter().map(|event| &event.origin));
        let lines = text.split(['\n', '\r']).count() as u64;
        for origin in origins {
            prop_assert!(origin.line.is_some_and(|line| (1..=lines).contains(&line)), "{origin:?}");
        }
    }
}

#[test]
fn a_ci_log_is_not_taken_for_a_programs_log() {
    for path in ["keda-trigger-login-refused/describe.txt", "keda-fallback-scales-down/objects.yaml"] {
        let text = sample(&format!("cases/writers/{path}"));
        let stamped = edited(&text, |line| format!("2026-05-09T10:49:11.6870000Z {line}"));
        let (found, expected) = (report("scan", stamped), report("scan", text));
        assert_eq!(found["findings"][0]["severity"], "error", "{path}");
        assert_eq!(found["findings"], expected["findings"], "{path}");
    }
}

#[test]
fn a_word_shortens_no_yaml_file() {
    use kubectl_whyscale::read::text::shortens_yaml;
    assert!(["    omitted.", "  - truncated", "  # ...", "..."].iter().all(|line| !shortens_yaml(line)));
}

#[test]
fn any_mark_shortens_a_yaml_file() {
    for mark in ["...", "[...]", "<snip>", "snip...", "…"] {
        let yaml =
            format!("apiVersion: apps/v1\nkind: Deployment\nmetadata:\n  name: web\n  {mark}\nspec:\n  replicas: 0\n");
        let answer = crate::common::run("deploy/web -f -", yaml);
        assert!(answer.status == Some(0) && !answer.stdout.contains("Skipped"), "{answer:?}");
    }
}
