use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value as Json, json};

use super::*;

fn read(text: &str) -> Result<Vec<Json>, YamlError> {
    let mut all = Vec::new();
    documents(text, 1, |document| all.push(serde_json::to_value(document).unwrap()))?;
    Ok(all)
}

#[test]
fn scalars_follow_yaml_1_1() {
    let expected = json!([true, false, "on", null, 511, 89, 31, 1000, 1000, 0.5, 1.1, "1", "500m", "12:30", "1e400"]);
    let text = "[on, No, 'on', ~, 0777, 089, 0x1F, 1_000, 1e3, .5, 1.10, !!str 1, 500m, 12:30, 1e400]";
    assert_eq!(read(text).unwrap(), [expected]);
}

#[test]
fn the_last_of_equal_keys_counts_and_a_merge_counts_where_it_stands() {
    let text = "a: &a {x: 1}\nb: &b {x: 2, z: 2}\nc: [{x: 0, x: 4}, {<<: *a, x: 3}, {x: 3, <<: *a}, {<<: [*a, *b]}]";
    assert_eq!(read(text).unwrap()[0]["c"], json!([{"x": 4}, {"x": 3}, {"x": 1}, {"x": 1, "z": 2}]));
}

#[test]
fn empty_documents_are_left_out() {
    assert_eq!(read("---\n# none\n---\na: 1\n---\n").unwrap(), [json!({"a": 1})]);
}

#[test]
fn keys_and_errors_are_placed_in_the_file() {
    let mut position = None;
    documents("a:\n  {é: 1, b: 2}\n", 10, |node| position = node.cursor().path("a.b").node().map(|b| b.position))
        .unwrap();
    assert_eq!(position, Some(Position { line: 11, column: 10 }));
    assert_eq!(documents("a: 1\nb: *c\n", 10, drop).unwrap_err().line, 11);
}

#[test]
fn aliases_cannot_multiply_or_nest_without_end() {
    let tower = |levels: usize, item: &str| {
        let level = |n: usize| format!("a{n}: &a{n} [{}]\n", item.replace('*', &format!("*a{}", n - 1)));
        format!("a0: &a0 x\n{}", (1..levels).map(level).collect::<String>())
    };
    assert!(read(&tower(12, "*, *, *, *, *, *, *, *")).unwrap_err().message.contains("aliases repeat"));
    assert!(read(&tower(MAX_DEPTH + 5, "*")).unwrap_err().message.contains("nest"));
    assert!(read(&tower(MAX_DEPTH + 5, "*")).unwrap_err().is_past_limit);
    assert!(!read("a: &a [*a]").unwrap_err().is_past_limit);
}

#[test]
fn forms_that_only_kubectl_takes_come_with_their_fix() {
    assert!(read("a: [b, -]").unwrap_err().message.contains("needs quotes"));
    assert!(read("a: \"b\"#c").unwrap_err().message.contains("needs a space"));
}

#[test]
fn a_long_list_may_use_aliases_throughout() {
    let text = format!("- &a {{b: 1, c: 2, d: 3}}\n{}", "- {x: *a}\n".repeat(FREE_COPIES / 5));
    let mut items = 0;
    documents(&text, 1, |list| items = list.cursor().items().count()).unwrap();
    assert_eq!(items, FREE_COPIES / 5 + 1);
}

fn any_json() -> impl Strategy<Value = Json> {
    let text = "[ -~é审\n\t]{0,12}";
    let leaf = prop_oneof![
        Just(Json::Null),
        any::<bool>().prop_map(Json::from),
        any::<i64>().prop_map(Json::from),
        text.prop_map(Json::from)
    ];
    leaf.prop_recursive(4, 40, 5, move |inner| {
        let map = prop::collection::btree_map(text, inner.clone(), 0..5).prop_map(Json::from_iter);
        prop_oneof![prop::collection::vec(inner, 0..5).prop_map(Json::from), map]
    })
}

fn in_blocks(value: &Json, depth: usize) -> String {
    let line = |start: String, value| format!("\n{}{start} {}", "  ".repeat(depth), in_blocks(value, depth + 1));
    match value {
        Json::Array(items) if !items.is_empty() => items.iter().map(|item| line("-".into(), item)).collect(),
        Json::Object(map) if !map.is_empty() => {
            map.iter().map(|(key, item)| line(format!("{}:", json!(key)), item)).collect()
        }
        _ => value.to_string(),
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn every_layout_gives_the_value_back(value in any_json()) {
        let document = json!({"a": value});
        let blocks = in_blocks(&document, 0);
        for text in [document.to_string(), format!("{document:#}"), blocks.replace('\n', "\r\n"), blocks] {
            prop_assert_eq!(read(&text).unwrap(), std::slice::from_ref(&document));
        }
    }

    #[test]
    fn an_alias_equals_its_anchor(value in any_json()) {
        let document = &read(&format!("a: &x {}\nb: *x", in_blocks(&value, 1))).unwrap()[0];
        prop_assert_eq!(document, &json!({"a": value, "b": value}));
    }

    #[test]
    fn noise_is_read_or_refused_at_one_of_its_lines(text in r#"([-:?,\[\]{}"'#|>!é0x. \n]|&a |\*a|<<: |---\n){0,40}"#) {
        if let Err(error) = read(&text) {
            prop_assert!((1..=text.lines().count() + 1).contains(&(error.line as usize)), "{error:?}");
        }
    }
}
