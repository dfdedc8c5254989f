//! Tells from a workload's image, command line and environment whether it writes other workloads' replicas.

use itertools::Itertools;

use super::script::scale_commands;
use crate::base::tree::Cursor;
use crate::base::{Arguments, Kind, Known, ObjectRef, Origin, Text};
use crate::objects::Meta;
use crate::objects::writers::{DownscalerSchedule, Program, Role, Vendor};
use crate::read::decode::meta::text;
use crate::read::decode::pod::{arguments, given_to, variable};

pub fn decode(meta: &Meta, document: Cursor<'_>) -> Option<Program> {
    let ((role, origin), container) = if meta.id.kind == Kind::CronJob {
        (script(meta, document)?, None)
    } else {
        let containers = || document.path(meta.id.kind.pod_spec_path()).at("containers").items();
        let by_image = |it: Cursor<'_>| {
            controller(meta, it, |name| it.at("image").text().is_some_and(|image| image.contains(name)))
        };
        let by_name = |it| controller(meta, it, |name| meta.id.name.ends_with(name));
        let (found, container) = (containers().find_map(|it| Some((by_image(it)?, it))))
            .or_else(|| containers().find_map(|it| Some((by_name(it)?, it))))?;
        (found, text(container.at("name")))
    };
    // With the workload's own origin, it would be dropped as a copy.
    let own = meta.origin.saying(&format!("{} writes replicas", meta.origin.excerpt));
    Some(Program {
        meta: Meta { api_version: Text::default(), outline: None, origin: own, ..meta.clone() },
        role,
        container: container.unwrap_or_default(),
        origin,
    })
}

fn controller(meta: &Meta, container: Cursor<'_>, is: impl Fn(&str) -> bool) -> Option<(Role, Origin)> {
    if Vendor::of_controller(&is).is_some() {
        Some(cron_controller(meta, container))
    } else if is("kube-downscaler") || is("gokubedownscaler") {
        Some((downscaler(container), meta.origin.clone()))
    } else if is("cluster-proportional-autoscaler") {
        proportional(meta, container)
    } else {
        None
    }
}

fn cron_controller(meta: &Meta, container: Cursor<'_>) -> (Role, Origin) {
    let Some(value) = variable(container, Program::ZONE_VARIABLE).map(|variable| variable.at("value")) else {
        let is_unset = container.is_whole() && !container.at("envFrom").exists();
        let zone = if is_unset { Known::Absent } else { Known::Unknown };
        return (Role::CronController { zone }, meta.origin.clone());
    };
    let origin = Origin::new(&meta.origin.source, value.line(), &format!("TZ={}", value.text().unwrap_or("?")));
    (Role::CronController { zone: text(value).map_or(Known::Unknown, Known::Is) }, origin)
}

fn downscaler(container: Cursor<'_>) -> Role {
    let given = given_to(container);
    let settings = Program::HOURS.into_iter().filter_map(|(hours, option, name)| {
        let value = given.flag(&[option]).or_else(|| variable(container, name)?.at("value").text())?;
        Some((hours, value.into()))
    });
    Role::Downscaler(DownscalerSchedule(settings.collect()))
}

fn proportional(meta: &Meta, container: Cursor<'_>) -> Option<(Role, Origin)> {
    let given = given_to(container);
    let [target, namespace, config_map] =
        Program::PROPORTIONAL_FLAGS.map(|flag| given.flag(&[flag]).filter(|it| !Arguments::is_variable(it)));
    let target = target?;
    let (kind, name) = target.split_once('/')?;
    let role = Role::Proportional {
        target: ObjectRef::new(Kind::from_word(kind), namespace.or(meta.id.namespace()), name),
        config_map: config_map.map(Text::from),
    };
    let line = container.at("command").or(container.at("args")).line();
    Some((role, Origin::new(&meta.origin.source, line, &format!("--target={target}"))))
}

fn script(meta: &Meta, document: Cursor<'_>) -> Option<(Role, Origin)> {
    let spec = document.at("spec");
    let containers = document.path(meta.id.kind.pod_spec_path()).at("containers");
    let of_container = |container| scale_commands(&arguments(container).collect_vec(), meta.id.namespace());
    let commands = containers.items().flat_map(of_container).collect_vec();
    if commands.is_empty() {
        return None;
    }
    let role = Role::Script {
        commands,
        schedule: text(spec.at("schedule"))?,
        zone: text(spec.at("timeZone")),
        last_run: document.path("status.lastScheduleTime").moment(),
    };
    Some((role, meta.cite("spec.schedule")))
}
