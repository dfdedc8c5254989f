//! The text of `kubectl describe` and `kubectl get`, as it is printed and as it arrives in a paste.
//!
//! testdata/printed holds the output of kubectl 1.34 on a real control plane, and the same objects as JSON.

#[path = "../common/mod.rs"]
mod common;
mod contexts;
mod damage;
mod describe;
mod events;
mod marks;
mod parts;
mod splitting;
mod tables;

use kubectl_whyscale::evidence::Collector;
use kubectl_whyscale::objects::Object;
use kubectl_whyscale::read::text::{self, Format};

/// What the reader made of a paste, and the pieces that it handed on, by their first lines.
#[derive(Debug)]
struct Read {
    seen: Collector,
    foreign: Vec<(u32, Format, String)>,
}

fn read(paste: &str) -> Read {
    let (mut seen, mut foreign) = (Collector::default(), Vec::new());
    text::read(paste, &"paste".into(), &mut seen, &|_, _| {}, &mut |piece, _| {
        foreign.push((piece.first_line, piece.format, piece.text.to_owned()));
    });
    foreign.sort_by_key(|(line, ..)| *line);
    Read { seen, foreign }
}

fn sample(path: &str) -> String {
    std::fs::read_to_string(common::testdata(path)).unwrap()
}

/// The first object of a type with this name.
#[track_caller]
fn object<'a, T: Object>(seen: &'a Collector, name: &str) -> &'a T {
    let mut named = seen.objects.iter().filter(|object| object.meta().id.name == name);
    named.find_map(|object| object.downcast()).unwrap_or_else(|| panic!("no {name} among {:?}", names(seen)))
}

/// `deploy shop/web`, in the order of the text.
fn names(seen: &Collector) -> Vec<String> {
    let ids = seen.objects.iter().rev().map(|object| &object.meta().id);
    ids.map(|id| format!("{} {id}", id.kind.short())).collect()
}
