//! From a service account to the pod, Job and CronJob that used it.

use itertools::Itertools;
use jiff::SignedDuration;

use super::{came_after, infer};
use crate::base::{Kind, Moment, ObjectRef, may_be_same, time};
use crate::controllers::cron::Dialect;
use crate::evidence::{Evidence, Family};
use crate::history::{Cause, Change, writers};
use crate::objects::writers::{Program, Role, ScaleCommand};
use crate::objects::{Workload, service_account};

/// How long a Job's pod may take to start.
const START_UP: SignedDuration = SignedDuration::from_mins(2);

pub fn explain(family: &Family<'_>, changes: &mut [Change]) {
    for change in changes.iter_mut().filter(|change| change.actor.via.is_none()) {
        if change.cause == Cause::Unknown {
            let script =
                scripts(family.evidence, change, ScaleCommand::names).find(|script| ran_before(script, change));
            if let Some(script) = script {
                infer(change, &writers::KUBECTL_SCALE, Some(&script.meta.id), &script.origin);
            }
        } else if change.writer.is_none_or(|writer| writer.is_run_by_hand) {
            change.actor.via = behind_account(family, change);
        }
        let script = change.actor.via.as_ref().and_then(|via| family.evidence.get::<Program>(via));
        change.why = change.why.take().or_else(|| schedule_at(script?, change.time?));
    }
}

/// The CronJobs whose commands may set this change's count.
pub fn scripts<'a>(
    evidence: &'a Evidence,
    change: &Change,
    reaches: fn(&ScaleCommand, &ObjectRef) -> bool,
) -> impl Iterator<Item = &'a Program> {
    let fits =
        move |command: &ScaleCommand| reaches(command, &change.subject) && may_be_same(command.replicas, change.to);
    evidence
        .all::<Program>()
        .filter(move |program| matches!(&program.role, Role::Script { commands, .. } if commands.iter().any(fits)))
        .filter(move |program| !came_after(evidence, &program.meta.id, change))
}

/// A CronJob that is set to write a count again.
pub struct Rerun<'a> {
    pub cron_job: &'a ObjectRef,
    pub schedule: &'a str,
    /// Otherwise a variable or a selector chooses its targets.
    pub names_workload: bool,
}

pub fn rerun<'a>(evidence: &'a Evidence, workload: &ObjectRef, count: i32) -> Option<Rerun<'a>> {
    let reruns = evidence.all::<Program>().filter(|it| !is_suspended(evidence, &it.meta.id)).filter_map(|program| {
        let Role::Script { commands, schedule, .. } = &program.role else { return None };
        let fitting = commands.iter().filter(|command| command.replicas == Some(count) && command.may_reach(workload));
        let names_workload = fitting.map(|command| command.names(workload)).max()?;
        Some(Rerun { cron_job: &program.meta.id, schedule, names_workload })
    });
    reruns.max_by_key(|rerun| rerun.names_workload)
}

pub fn is_suspended(evidence: &Evidence, cron_job: &ObjectRef) -> bool {
    evidence.get::<Workload>(cron_job).is_some_and(|cron_job| cron_job.is_suspended)
}

fn ran_before(script: &Program, change: &Change) -> bool {
    let Role::Script { last_run: Some(run), .. } = script.role else { return false };
    change.time.is_some_and(|time| time.timestamp().is_some() && time.latest() >= run.at && time.is_near(run, START_UP))
}

fn behind_account(family: &Family<'_>, change: &Change) -> Option<ObjectRef> {
    let evidence = family.evidence;
    let (namespace, account) = service_account(change.actor.user.as_deref()?)?;
    let writes = evidence.writes_to(&family.root);
    let write = change.time.and_then(|time| writes.get(writes.partition_point(|write| write.time < time.at)));
    if let Some(pod) = write.and_then(|write| write.caller.pod.as_ref()) {
        let owner = owner_of_pod(evidence, &ObjectRef::new(Kind::Pod, Some(namespace), pod));
        // A pipeline's runner says less than its account does.
        let is_telling = |owner: &ObjectRef| matches!(owner.kind, Kind::CronJob | Kind::Job) || change.writer.is_none();
        return owner.filter(is_telling);
    }
    let runs_as = |id: &ObjectRef| {
        let template = evidence.get::<Workload>(id).and_then(|job| job.template.as_ref());
        id.namespace() == Some(namespace)
            && template.is_some_and(|template| template.spec.service_account.as_deref().unwrap_or("default") == account)
    };
    let scaling =
        scripts(evidence, change, ScaleCommand::may_reach).map(|script| &script.meta.id).filter(|id| runs_as(id));
    // A command in a script file cannot be seen, so an account of its own is the next best sign.
    let unread = evidence
        .ids_of(&Kind::CronJob)
        .iter()
        .filter(|id| account != "default" && runs_as(id) && !came_after(evidence, id, change));
    let sole_user = || unread.exactly_one().ok().filter(|id| evidence.get::<Program>(id).is_none());
    scaling.exactly_one().ok().or_else(sole_user).cloned()
}

/// A CronJob's pods are gone in minutes, but are named `CRONJOB-MINUTE-SUFFIX`.
fn owner_of_pod(evidence: &Evidence, pod: &ObjectRef) -> Option<ObjectRef> {
    let by_name = || {
        let (_, minute, name) = pod.name.rsplitn(3, '-').collect_tuple()?;
        (minute.len() == 8 && minute.parse::<u32>().is_ok()).then(|| pod.sibling(Kind::CronJob, name))
    };
    let known = Some(evidence.root_of(pod)).filter(|root| *root != pod).cloned();
    by_name().filter(|_| known.as_ref().is_none_or(|root| root.kind == Kind::Job)).or(known)
}

/// `at 22:00 daily, UTC`, if this run was on schedule and not started by hand.
fn schedule_at(script: &Program, time: Moment) -> Option<String> {
    let Role::Script { schedule, zone, .. } = &script.role else { return None };
    let (schedule, zone) = (Dialect::MinutesFirst.parse(schedule).ok()?, zone.as_deref().unwrap_or("UTC"));
    let is_on_time = schedule.accounts_for(time, START_UP, &time::zone(zone)?);
    is_on_time.then(|| format!("{}, {zone}", schedule.in_words()))
}
