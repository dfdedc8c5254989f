//! Events of scheduled scalers, KEDA, Flagger, Argo CD and Flux.

mod cron_hpa;

pub use cron_hpa::{failure_of, job_outcome};

use itertools::Itertools;

use super::Said;
use crate::base::{Kind, ObjectRef, Text};
use crate::objects::Message;
use crate::objects::writers::{KedaMessage, KedaStep, Scaler, WriterMessage};

pub fn parse(said: &Said<'_>, text: &str) -> Option<Message> {
    let message = match (&said.subject.kind, said.reason) {
        (kind, reason) if Kind::SCHEDULED_SCALERS.contains(kind) => cron_hpa::parse(reason, text)?,
        (Kind::ScaledObject | Kind::ScaledJob, reason) => WriterMessage::Keda(keda(reason, text)?),
        (kind, reason @ ("ScaleDown" | "ScaleUp")) if kind.is_scalable() && text.ends_with("replicas") => {
            WriterMessage::Downscaler { is_down: reason == "ScaleDown" }
        }
        (kind, "KEDAScaleTargetActivated" | "KEDAScaleTargetDeactivated") if kind.is_scalable() => {
            let KedaMessage::Scaled { from, to, .. } = keda_scaled(text)? else { return None };
            WriterMessage::Scaled { by: Scaler::Keda, from, to, why: None }
        }
        (Kind::Application, "OperationStarted") => WriterMessage::SyncStarted,
        (Kind::Canary, _) => canary(text)?,
        (Kind::Kustomization, _) | (Kind::HelmRelease, "DriftCorrected") => reconciled(text)?,
        _ => return None,
    };
    Some(Message::Writer(message))
}

/// KEDA writes `apps/v1.Deployment`.
pub fn split_target(text: &str) -> Option<(&str, &str)> {
    text.rsplit_once('.')
}

pub fn target_kind(text: &str) -> Kind {
    Kind::new(split_target(text).map_or(text, |(_, kind)| kind))
}

pub fn trigger_failed(trigger: Option<Text>, error: &str) -> KedaMessage {
    let was_cut_off = error.ends_with("context canceled") || error.starts_with("scaler with id ");
    KedaMessage::TriggerFailed { trigger, error: error.into(), was_cut_off }
}

fn keda(reason: &str, text: &str) -> Option<KedaMessage> {
    Some(match reason {
        "KEDAScaleTargetActivated" | "KEDAScaleTargetDeactivated" => keda_scaled(text)?,
        "KEDAScalerFailed" | "KEDAMetricSourceFailed" => trigger_failed(None, text),
        "ScaledObjectCheckFailed" if is_about_target(text) => KedaMessage::TargetMissing,
        "ScaledObjectCheckFailed" | "ScaledJobCheckFailed" => KedaMessage::CheckFailed { error: text.into() },
        "KEDAScaleTargetActivationFailed" | "KEDAScaleTargetDeactivationFailed" => {
            KedaMessage::WriteFailed { error: text.into() }
        }
        "ScaledObjectReady" | "ScaledJobReady" => KedaMessage::Ready,
        "ScaledObjectDeleted" | "ScaledJobDeleted" => KedaMessage::Deleted,
        "ScaledObjectPaused" => KedaMessage::Paused(true),
        "ScaledObjectUnpaused" => KedaMessage::Paused(false),
        "ScaledObjectFallbackActivated" => KedaMessage::FellBack(true),
        "ScaledObjectFallbackDeactivated" => KedaMessage::FellBack(false),
        _ => return None,
    })
}

/// KEDA follows the cause with a summary that fits other faults of the target too.
fn is_about_target(text: &str) -> bool {
    ["Target resource doesn't exist", "Target resource doesn't expose /scale"]
        .iter()
        .any(|start| text.starts_with(start))
}

/// The workload in `Scaled apps/v1.Deployment shop/web from 0 to 1`.
pub fn keda_target(text: &str) -> Option<ObjectRef> {
    let (_, kind, path, from) = text.split_whitespace().next_tuple()?;
    (from == "from").then(|| ObjectRef::from_path(target_kind(kind), path))
}

/// `Scaled apps/v1.Deployment shop/web from 0 to 1, triggered by kafkaScaler`
fn keda_scaled(text: &str) -> Option<KedaMessage> {
    let (text, triggers) =
        text.split_once(", triggered by ").map_or((text, None), |(text, by)| (text, Some(by.into())));
    let words: Vec<_> = text.split_whitespace().collect();
    let [verb, _, _, "from", from, "to", to] = words[..] else { return None };
    Some(KedaMessage::Scaled {
        target: keda_target(text).map(|target| (target.kind, target.name)),
        from: from.parse().ok(),
        to: to.parse().ok()?,
        step: if verb == "Deactivated" { KedaStep::Deactivated } else { KedaStep::Activated { triggers } },
    })
}

/// `Promotion completed! Scaling down web.shop`
fn canary(text: &str) -> Option<WriterMessage> {
    let (direction, target) = text.split_once("! Scaling ")?.1.split_once(' ')?;
    Some(WriterMessage::Canary { deployment: target.rsplit_once('.')?.0.into(), is_parked: direction == "down" })
}

/// A line `Deployment/shop/web configured` for each object. Tables run the lines together.
fn reconciled(text: &str) -> Option<WriterMessage> {
    let words: Vec<_> = text.split(|c: char| c.is_whitespace() || c == ',').filter(|word| !word.is_empty()).collect();
    let changed = words.windows(2).filter(|pair| matches!(pair[1], "configured" | "changed")).filter_map(|pair| {
        let (kind, path) = pair[0].split_once('/')?;
        Some(ObjectRef::from_path(Kind::new(kind), path))
    });
    Some(changed.collect()).filter(|changed: &Vec<_>| !changed.is_empty()).map(WriterMessage::Reconciled)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keda_names_its_target_in_old_and_new_wordings() {
        let target = |kind| Some((kind, "web".into()));
        let activated = |triggers: Option<&str>| KedaStep::Activated { triggers: triggers.map(Into::into) };
        for (text, kind, from, to, step) in [
            ("Scaled apps/v1.Deployment shop/web from 0 to 1", Kind::Deployment, 0, 1, activated(None)),
            (
                "Scaled apps/v1.StatefulSet shop/web from 0 to 2, triggered by a;b",
                Kind::StatefulSet,
                0,
                2,
                activated(Some("a;b")),
            ),
            (
                "Deactivated argoproj.io/v1alpha1.Rollout shop/web from 3 to 0",
                Kind::Rollout,
                3,
                0,
                KedaStep::Deactivated,
            ),
        ] {
            assert_eq!(
                keda_scaled(text),
                Some(KedaMessage::Scaled { target: target(kind), from: Some(from), to, step })
            );
        }
    }

    #[test]
    fn flux_lists_what_it_changed() {
        let web = ObjectRef::new(Kind::Deployment, Some("shop"), "web");
        let text = "Service/shop/web created\nDeployment/shop/web configured";
        assert_eq!(reconciled(text), Some(WriterMessage::Reconciled(vec![web])));
        assert_eq!(reconciled("Reconciliation finished in 1.2s, next run in 10m0s"), None);
    }

    #[test]
    fn flagger_parks_and_wakes() {
        let expected = |is_parked| Some(WriterMessage::Canary { deployment: "web.v2".into(), is_parked });
        assert_eq!(canary("Canary failed! Scaling down web.v2.shop"), expected(true));
        assert_eq!(canary("New revision detected! Scaling up web.v2.shop"), expected(false));
        assert_eq!(canary("Advance web.shop canary weight 10"), None);
    }
}
