//! How a finding's path comes to a line of a manifest.

use kubectl_whyscale::evidence::Collector;
use kubectl_whyscale::read::decode::{self, Provenance};
use kubectl_whyscale::read::yaml;

const MANIFEST: &str = "\
kind: Sample
metadata: {name: a}
spec:
  a: 1
  a: 2
  list:
  - {x: 1}
  - nvidia.com/gpu: 3
  - plain
  env: [secret]
";

#[test]
fn a_path_leads_to_its_field_or_the_nearest() {
    let (source, mut seen) = ("a.yaml".into(), Collector::default());
    let decode = |document| assert!(decode::document(&document, Provenance::new(&source), &mut seen));
    yaml::documents(MANIFEST, 1, decode).unwrap();
    for (path, line, excerpt) in [
        ("spec.a", 5, "a: 2"),
        ("spec.list.1.nvidia.com/gpu", 8, "nvidia.com/gpu: 3"),
        ("spec.list.2", 9, "list: plain"),
        ("spec.list.10", 6, "list:"),
        ("spec.env.0", 3, "spec:"),
        ("status", 2, "Sample a"),
    ] {
        let origin = seen.objects[0].meta().cite(path);
        assert_eq!((origin.line, &*origin.excerpt), (Some(line), excerpt));
    }
}
