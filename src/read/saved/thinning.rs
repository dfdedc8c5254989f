//! Most versions in a recording differ from the one before only in their status. History needs the others, and rules
//! need the last.

use std::any::Any;

use itertools::Itertools;

use super::recording::{Seen, Stamp, has_own_count};
use crate::evidence::retain_marked;
use crate::objects::hpa::Hpa;
use crate::objects::{Object, Workload};

/// Fewer objects than this are not worth a pass.
const FEW: usize = 1 << 10;

/// Drops and slims superseded versions.
pub fn thin(objects: &mut Vec<Box<dyn Object>>) {
    if objects.len() < FEW {
        return;
    }
    let mut is_kept = vec![true; objects.len()];
    for versions in histories(objects) {
        for (&(earlier, _), &(place, stamp), (_, next)) in versions.iter().tuple_windows() {
            // What a list may hide is judged from the last version before it.
            let is_routine = stamp.how == Seen::Updated && next.how != Seen::Listed;
            is_kept[place] = !(is_routine && tell_the_same(&*objects[earlier], &*objects[place]));
        }
        let newest = versions.iter().map(|(place, _)| objects[*place].meta().resource_version).max().flatten();
        for (place, _) in versions {
            if objects[place].meta().resource_version < newest {
                slim(&mut *objects[place]);
            }
        }
    }
    retain_marked(objects, is_kept);
}

/// The places of each object's versions in each recording, oldest first. One that was created again is another object.
fn histories(objects: &[Box<dyn Object>]) -> Vec<Vec<(usize, Stamp)>> {
    let stamped = objects.iter().enumerate().filter_map(|(place, object)| Some((place, Stamp::of(object.meta())?)));
    let by_object = stamped.sorted_by_key(|(_, stamp)| stamp.at).into_group_map_by(|(place, _)| {
        let object = &*objects[*place];
        (&object.meta().id, &object.meta().uid, &object.meta().origin.source, (object as &dyn Any).type_id())
    });
    by_object.into_values().collect()
}

/// Whether history learns nothing from the later. Every write of a count adds one to the generation.
fn tell_the_same(earlier: &dyn Object, later: &dyn Object) -> bool {
    let rescale = |hpa: &Hpa| (hpa.status.last_scale, hpa.current_replicas, hpa.desired_replicas, hpa.min, hpa.max);
    let (before, now) = (earlier.meta(), later.meta());
    let is_respecified = now.generation.is_none() || before.generation != now.generation;
    !(has_own_count(later) && is_respecified) && earlier.downcast().map(rescale) == later.downcast().map(rescale)
}

fn slim(object: &mut dyn Object) {
    object.meta_mut().outline = None;
    if let Some(workload) = (object as &mut dyn Any).downcast_mut::<Workload>() {
        workload.template = None;
    }
}

#[cfg(test)]
mod tests {
    use jiff::Timestamp;
    use serde_json::json;

    use super::*;

    #[test]
    fn what_stays_is_each_new_spec_and_the_last_version_before_a_break() {
        let version = |number: i64| {
            let stamp = if number == 1500 { "whyscale/listed" } else { "whyscale/updated" };
            let metadata = json!({
                "name": "web", "resourceVersion": number.to_string(), "generation": number / 1000,
                "annotations": {stamp: Timestamp::from_second(number).unwrap()},
            });
            let spec = json!({"replicas": number / 1000, "template": {"spec": {"containers": []}}});
            let line = json!({"kind": "Deployment", "metadata": metadata, "spec": spec}).to_string();
            crate::read::answer("recording", line.as_bytes()).unwrap().objects
        };
        let mut objects = (0..2100).rev().flat_map(version).collect_vec();
        thin(&mut objects);
        let kept = objects.iter().rev().filter_map(|object| object.downcast::<Workload>());
        let kept = kept.map(|workload| (workload.meta.resource_version.unwrap(), workload.template.is_some()));
        let expected = [(0, false), (1000, false), (1499, false), (1500, false), (2000, false), (2099, true)];
        assert_eq!(kept.collect_vec(), expected);
    }
}
