//! Finds the fields of a manifest's spec that its API version does not have, or that hold the wrong type.

use super::Shape;
use crate::base::Text;
use crate::base::tree::{Cursor, Value};
use crate::objects::hpa::{NOT_A_LIST, StrayField, Written};

struct Field(&'static str, Holds);

enum Holds {
    Anything,
    Integer,
    /// A map of these, or a list of such maps.
    Fields(&'static [Field]),
}

const fn leaf(name: &'static str) -> Field {
    Field(name, Holds::Anything)
}

const fn integer(name: &'static str) -> Field {
    Field(name, Holds::Integer)
}

const fn map(name: &'static str, fields: &'static [Field]) -> Field {
    Field(name, Holds::Fields(fields))
}

const REFERENCE: &[Field] = &[leaf("apiVersion"), leaf("kind"), leaf("name")];
const TARGET_REF: Field = map("scaleTargetRef", REFERENCE);
const MIN: Field = integer("minReplicas");
const MAX: Field = integer("maxReplicas");

const V1: &[Field] = &[TARGET_REF, MIN, MAX, integer("targetCPUUtilizationPercentage")];

const V2_BETA1: &[Field] = {
    const UTILIZATION: Field = integer("targetAverageUtilization");
    const AVERAGE: Field = leaf("targetAverageValue");
    const NAME: Field = leaf("metricName");
    const VALUE: Field = leaf("targetValue");
    const METRIC: &[Field] = &[
        leaf("type"),
        map("resource", &[leaf("name"), UTILIZATION, AVERAGE]),
        map("containerResource", &[leaf("name"), leaf("container"), UTILIZATION, AVERAGE]),
        map("pods", &[NAME, AVERAGE, leaf("selector")]),
        map("object", &[map("target", REFERENCE), NAME, VALUE, leaf("averageValue"), leaf("selector")]),
        map("external", &[NAME, leaf("metricSelector"), VALUE, AVERAGE]),
    ];
    &[TARGET_REF, MIN, MAX, map("metrics", METRIC)]
};

const V2: &[Field] = {
    const TARGET: Field =
        map("target", &[leaf("type"), leaf("value"), leaf("averageValue"), integer("averageUtilization")]);
    const NAMED: Field = map("metric", &[leaf("name"), leaf("selector")]);
    const METRIC: &[Field] = &[
        leaf("type"),
        map("resource", &[leaf("name"), TARGET]),
        map("containerResource", &[leaf("name"), leaf("container"), TARGET]),
        map("pods", &[NAMED, TARGET]),
        map("object", &[map("describedObject", REFERENCE), NAMED, TARGET]),
        map("external", &[NAMED, TARGET]),
    ];
    const RULES: &[Field] = &[
        integer("stabilizationWindowSeconds"),
        leaf("selectPolicy"),
        leaf("tolerance"),
        map("policies", &[leaf("type"), integer("value"), integer("periodSeconds")]),
    ];
    const BEHAVIOR: &[Field] = &[map("scaleUp", RULES), map("scaleDown", RULES)];
    &[TARGET_REF, MIN, MAX, map("metrics", METRIC), map("behavior", BEHAVIOR)]
};

fn fields_of(shape: Shape) -> &'static [Field] {
    match shape {
        Shape::V1 => V1,
        Shape::V2Beta1 => V2_BETA1,
        Shape::V2 => V2,
    }
}

#[derive(Default)]
pub struct Misfits {
    pub stray: Vec<StrayField>,
    pub mistyped: Vec<Written<Text>>,
}

impl Misfits {
    pub fn of(spec: Cursor<'_>, shape: Shape) -> Self {
        let mut misfits = Self::default();
        misfits.walk(spec, fields_of(shape), "spec");
        misfits
    }

    fn walk(&mut self, place: Cursor<'_>, allowed: &'static [Field], path: &str) {
        for (index, item) in place.items().enumerate() {
            self.walk(item, allowed, &format!("{path}.{index}"));
        }
        // `$patch` and its like are a patch's directives.
        for (name, child) in place.entries().filter(|(name, _)| !name.starts_with('$')) {
            let path = format!("{path}.{name}");
            match allowed.iter().find(|field| field.0 == name).map(|field| &field.1) {
                Some(Holds::Anything) => {}
                Some(Holds::Integer) => self.mistyped.extend(non_integer(child).map(|value| Written { value, path })),
                Some(Holds::Fields(_))
                    if matches!(name, "metrics" | "policies") && child.entries().next().is_some() =>
                {
                    self.mistyped.push(Written { value: NOT_A_LIST.into(), path });
                }
                Some(Holds::Fields(inner)) => self.walk(child, inner, &path),
                None => self.stray.push(StrayField {
                    name: name.into(),
                    value: child.text().map(Text::from),
                    belongs_to: shape_with(&path),
                    meant: meant(name, allowed),
                    path,
                }),
            }
        }
    }
}

fn non_integer(place: Cursor<'_>) -> Option<Text> {
    let node = place.node()?;
    match &node.value {
        Value::Null => None,
        Value::Number(digits) if digits.parse::<i32>().is_ok() => None,
        _ => serde_json::to_string(node).ok().map(Text::from),
    }
}

fn shape_with(path: &str) -> Option<Shape> {
    let step = |fields: &'static [Field], name| match fields.iter().find(|field| field.0 == name)?.1 {
        Holds::Fields(inner) => Some(inner),
        Holds::Anything | Holds::Integer => Some(&[][..]),
    };
    let names = || path.split('.').skip(1).filter(|step| step.parse::<usize>().is_err());
    Shape::ALL.into_iter().find(|shape| names().try_fold(fields_of(*shape), step).is_some())
}

/// The field that this name misspells, or that belongs at another depth.
fn meant(name: &str, beside: &'static [Field]) -> Option<&'static str> {
    let distance = |known: &&str| strsim::osa_distance(known, name);
    let known = beside.iter().map(|field| field.0).chain(names_in(V2));
    known.filter(|known| distance(known) <= (known.len() / 3).min(2)).min_by_key(distance)
}

fn names_in(fields: &'static [Field]) -> Vec<&'static str> {
    let inside = |field: &Field| if let Holds::Fields(inner) = field.1 { names_in(inner) } else { Vec::new() };
    fields.iter().flat_map(|field| inside(field).into_iter().chain([field.0])).collect()
}
