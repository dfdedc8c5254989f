//! Command lines and environments are left out, except the settings of programs that scale: those are put back here,
//! from what the decoders understood wherever they keep enough.

use itertools::Itertools;
use serde_json::{Value as Json, json};

use super::shape::Shape;
use crate::base::Kind;
use crate::base::tree::Cursor;
use crate::objects::Object;
use crate::objects::nodes::{self, Installation};
use crate::objects::writers::{Program, Role, ScaleCommand};
use crate::read::decode::pod::given_to;

pub fn restore_settings(object: &dyn Object, document: Cursor<'_>, kept: &mut Json) {
    if let Some(installation) = object.downcast::<Installation>() {
        if let Some((_, kept)) = named(&installation.container, document, kept) {
            autoscaler(installation, kept);
        }
    } else if let Some(Program { role: Role::Script { commands, .. }, .. }) = object.downcast() {
        let script = commands.iter().map(command_line).join("\n");
        containers(document, kept).take(1).for_each(|(_, kept)| kept["args"] = json!([script]));
    } else if let Some(program) = object.downcast::<Program>()
        && let Some((container, kept)) = named(&program.container, document, kept)
    {
        controller(program, container, kept);
    }
}

fn named<'a>(name: &str, document: Cursor<'a>, kept: &'a mut Json) -> Option<(Cursor<'a>, &'a mut Json)> {
    containers(document, kept).find(|(_, kept)| kept["name"].as_str().unwrap_or_default() == name)
}

/// Each container, with what is kept of it.
fn containers<'a>(document: Cursor<'a>, kept: &'a mut Json) -> impl Iterator<Item = (Cursor<'a>, &'a mut Json)> {
    let path = format!("{}.containers", Kind::new(document.at("kind").text().unwrap_or_default()).pod_spec_path());
    let kept = kept.pointer_mut(&format!("/{}", path.replace('.', "/"))).and_then(Json::as_array_mut);
    document.path(&path).items().zip(kept.into_iter().flatten()).filter(|(_, kept)| kept.is_object())
}

fn autoscaler(installation: &Installation, kept: &mut Json) {
    let Some(flags) = &installation.flags else { return };
    if matches!(installation.program, nodes::Program::ClusterAutoscaler) {
        kept["command"] = json!(["cluster-autoscaler"]);
    }
    kept["args"] = flags.iter().map(|(name, value)| format!("--{name}={value}")).collect();
}

/// What a script's command was understood to do. A variable stands for what was not.
fn command_line(command: &ScaleCommand) -> String {
    let [namespace, kind, name] =
        [&command.namespace, &command.kind, &command.name].map(|part| part.as_deref().unwrap_or("$UNKNOWN"));
    let replicas = command.replicas.map_or("$UNKNOWN".to_owned(), |count| count.to_string());
    format!("kubectl -n {namespace} scale {kind}/{name} --replicas={replicas}")
}

fn controller(program: &Program, container: Cursor<'_>, kept: &mut Json) {
    const VARIABLE: Shape = Shape::Fields(&[("name value", Shape::Whole), ("valueFrom", Shape::Presence)]);
    let given = given_to(container);
    let flags = program.flags().into_iter().filter_map(|flag| Some(format!("{flag}={}", given.flag(&[flag])?)));
    let is_read = |variable: &Cursor<'_>| variable.at("name").text().is_some_and(Program::is_variable);
    kept["args"] = flags.collect();
    kept["env"] = container.at("env").items().filter(is_read).filter_map(|variable| VARIABLE.copy(variable)).collect();
    if let Some(sources) = Shape::Presence.copy(container.at("envFrom")) {
        kept["envFrom"] = sources;
    }
}
