use itertools::Itertools;

use super::amount::{Amount, CORE, Place, Unit};
use super::{limits, templates};
use crate::base::{Confidence, Quantity};
use crate::controllers::admission::{self, Side};
use crate::objects::hpa::{Hpa, Metric, TargetType};
use crate::objects::policy::LimitList;
use crate::objects::{Pod, Workload};
use crate::report::{Finding, Fix, Mode, Rule, Severity, rule};
use crate::rules::{Case, hpa, node, workload};

rule! {
    /// A quantity is valid, but off by orders of magnitude (`memory: 200m`, `cpu: 500M`, `memory: 512`).
    ///
    /// ## Why
    ///
    /// `m` is a thousandth and `M` a million; a bare number is bytes or whole cores. The API server accepts them all.
    /// The pod then fits no node or cannot start, or an HPA runs to one of its bounds and stays there.
    ///
    /// ## Example
    ///
    /// ```yaml
    /// requests:
    ///   cpu: 500M     # 500 million cores
    ///   memory: 200m  # a fifth of a byte
    /// ```
    ///
    /// ## Fix
    ///
    /// Write `500m` and `200Mi`. `lint --fix` leaves these to you, since the right value may change how many pods run.
    pub static WRONG_UNIT = "quantity-wrong-unit", Warning;
}

/// Bare numbers of cores from here on are suspect, and from [`NO_MACHINE`] on whatever stands beside them.
const MANY_CORES: i128 = 50 * CORE;
const NO_MACHINE: i128 = 1000 * CORE;
/// The leanest machines have four times this for each core.
const MEMORY_PER_CORE: i128 = 512 * Quantity::MEBIBYTE;
/// This much memory beside one core or less was meant as `Mi`.
const VAST_MEMORY: i128 = 128 * 1024 * Quantity::MEBIBYTE;

struct Slip {
    /// What was probably meant.
    meant: String,
    is_too_large: bool,
    confidence: Confidence,
}

impl Slip {
    /// Where the value may be meant, a command would starve a job that needs it.
    fn fix(&self, amount: &Amount<'_>) -> Fix {
        match self.confidence {
            Confidence::Possible => Fix::new(format!("If {} was meant, write that.", self.meant)),
            _ => amount.rewrite(&self.meant),
        }
    }
}

pub fn check(case: &Case<'_>, amount: &Amount<'_>) -> Option<Finding> {
    let milli = amount.quantity.milli().ok().filter(|milli| *milli > 0)?;
    let (slip, size) = match amount.unit() {
        Unit::Bytes => (of_bytes(amount, milli)?, bytes(milli)),
        Unit::Cores => (of_cores(case, amount, milli)?, cores(milli)),
        Unit::Devices | Unit::Other => return None,
    };
    if slip.is_too_large && slip.confidence < Confidence::Confirmed && is_running(case, amount) {
        return None;
    }
    let Harm { effect, severity, symptoms } = harm(case, amount, &slip);
    let effect = limits::refusal_for(amount, slip.is_too_large).unwrap_or(effect);
    // Where a pod is pending, other rules say for certain why. A guess beside them would be a second problem.
    let is_guess = slip.confidence == Confidence::Possible && case.mode != Mode::Lint;
    let summary = format!("In {}, {} is {size}, so {effect}.", amount.holder(), amount.name());
    let finding = amount
        .finding(&WRONG_UNIT, summary)
        .severity(if is_guess { Severity::Info } else { severity })
        .at_most(slip.confidence)
        .say(format!("{} has {}.", amount.quantity, meaning_of(amount)))
        .fix(meant_percentage(amount).unwrap_or_else(|| slip.fix(amount)));
    let finding = symptoms.into_iter().fold(finding, Finding::explains);
    Some(if !slip.is_too_large && is_unmeasured_request(case, amount) { case.as_risk(finding) } else { finding })
}

/// A request of a resource that the workload's HPA does not scale on.
fn is_unmeasured_request(case: &Case<'_>, amount: &Amount<'_>) -> bool {
    let ignores =
        |hpa: &Hpa| hpa.has_all_metrics && hpa.metrics.iter().all(|it| it.id.resource() != Some(amount.resource));
    matches!(amount.place, Place::Pod { side: Side::Request, .. })
        && case.family.all::<Hpa>().exactly_one().is_ok_and(ignores)
}

/// Pods that run with a large request prove that the cluster has such machines.
fn is_running(case: &Case<'_>, amount: &Amount<'_>) -> bool {
    let is_rolled_out = |workload: &Workload| workload.status.serving() > Some(0) && !workload.status.has_old_pods();
    let is_placed = |pod: &Pod| pod.meta.id == amount.meta.id && pod.node.get().is_some();
    matches!(amount.place, Place::Pod { side: Side::Request, .. })
        && !amount.meta.is_manifest()
        && (case.family.workloads().any(is_rolled_out) || case.family.all().any(is_placed))
}

fn number_of(quantity: &Quantity) -> &str {
    let text = quantity.text().trim();
    text.strip_suffix(quantity.suffix()).unwrap_or(text)
}

fn of_bytes(amount: &Amount<'_>, milli: i128) -> Option<Slip> {
    let (number, suffix) = (number_of(amount.quantity), amount.quantity.suffix());
    let small = |meant| Some(Slip { meant, is_too_large: false, confidence: Confidence::Confirmed });
    match (amount.place, suffix) {
        // A floor of one byte is a way to demand a request.
        (Place::Range { list: LimitList::Min, .. }, _) => None,
        (_, "m") if milli < Quantity::MEBIBYTE => small(format!("{number}Mi")),
        (_, "") if milli <= 16_000 => small(format!("{number}Gi")),
        // The API server writes 2000 back as 2k.
        (_, "" | "k") if milli < Quantity::MEBIBYTE / 8 => small(format!("{}Mi", Quantity::number(milli))),
        (_, "" | "k" | "Ki") if milli < Quantity::MEBIBYTE && amount.resource == "memory" => {
            small(if suffix.is_empty() { format!("{number}Ki") } else { format!("{number}Mi") })
        }
        (Place::Pod { resources, side: Side::Request, .. }, "Gi" | "G") if amount.resource == "memory" => {
            let cpu = resources.requests.get("cpu").value()?.milli().ok()?;
            let meant = format!("{number}Mi");
            (milli >= VAST_MEMORY && cpu <= CORE).then_some(Slip {
                meant,
                is_too_large: true,
                confidence: Confidence::Possible,
            })
        }
        _ => None,
    }
}

fn of_cores(case: &Case<'_>, amount: &Amount<'_>, milli: i128) -> Option<Slip> {
    let (number, suffix) = (number_of(amount.quantity), amount.quantity.suffix());
    let large = |meant, confidence| Slip { meant, is_too_large: true, confidence };
    match (amount.place, suffix) {
        (_, "M" | "Mi") => Some(large(format!("{number}m"), Confidence::Confirmed)),
        (_, "G" | "Gi") => Some(large(number.to_owned(), Confidence::Confirmed)),
        (Place::Pod { .. }, "m") if number.parse::<f64>().is_ok_and(|thousandths| thousandths < 1.0) => {
            Some(Slip { meant: number.to_owned(), is_too_large: false, confidence: Confidence::Likely })
        }
        (Place::Quota { .. } | Place::Range { list: LimitList::Max, .. }, _) => None,
        _ => Some(large(format!("{}m", Quantity::number(milli)), lacks_its_m(case, amount, milli)?)),
    }
}

/// How sure it is that a bare number of cores was meant as thousandths. Those are round, and machines' sizes are not.
fn lacks_its_m(case: &Case<'_>, amount: &Amount<'_>, milli: i128) -> Option<Confidence> {
    let is_round = milli % MANY_CORES == 0;
    let is_suspect = match amount.place {
        _ if milli < MANY_CORES => false,
        _ if milli >= NO_MACHINE => return Some(Confidence::Confirmed),
        Place::Pod { resources, side, .. } => {
            let memory =
                Side::BOTH.iter().filter_map(|side| side.of(resources).get("memory").value()?.milli().ok()).max();
            // A limit of a whole machine's cores is a way to set none.
            let least = if side == Side::Limit || memory.is_none() { 2 * MANY_CORES } else { MANY_CORES };
            milli >= least && memory.map_or(is_round, |memory| memory / (milli / CORE) < MEMORY_PER_CORE)
        }
        Place::Target { .. } => {
            let mut requests =
                templates(case).filter_map(|spec| admission::pod_total(spec.pod, Side::Request, "cpu", &[]));
            return requests.all(|request| request < milli / 4).then_some(Confidence::Likely);
        }
        _ => true,
    };
    is_suspect.then_some(if is_round { Confidence::Likely } else { Confidence::Possible })
}

fn bytes(milli: i128) -> String {
    match milli {
        1000 => "1 byte".to_owned(),
        ..Quantity::MEBIBYTE => format!("{} bytes", Quantity::number(milli)),
        _ => Quantity::bytes(milli),
    }
}

fn cores(milli: i128) -> String {
    const MILLION: i128 = 1_000_000;
    match milli / CORE {
        0 => "a thousandth of a core".to_owned(),
        MILLION.. => format!("{} million cores", milli / CORE / MILLION),
        _ => format!("{} cores", Quantity::number(milli)),
    }
}

fn meaning_of(amount: &Amount<'_>) -> &'static str {
    match (amount.quantity.suffix(), amount.unit()) {
        ("m", _) => "a small m, which means thousandths",
        ("M" | "Mi", Unit::Cores) => "a capital M, which means millions",
        ("", Unit::Cores) => "no suffix, so it counts whole cores",
        ("", _) => "no suffix, so it counts bytes",
        _ => "a suffix that seems a thousand times off, or more",
    }
}

struct Harm {
    effect: &'static str,
    severity: Severity,
    symptoms: Vec<&'static Rule>,
}

fn harm(case: &Case<'_>, amount: &Amount<'_>, slip: &Slip) -> Harm {
    let error =
        |effect, symptoms: &[&'static Rule]| Harm { effect, severity: Severity::Error, symptoms: symptoms.to_vec() };
    let warning = |effect| Harm { effect, severity: Severity::Warning, symptoms: Vec::new() };
    let no_pods = [
        &workload::PODS_NOT_READY,
        &workload::ROLLOUT_STUCK,
        &hpa::NO_METRIC_DATA,
        &hpa::UNREADY_PODS,
        &node::NO_GROUP_FITS,
    ];
    let at_maximum =
        [&hpa::AT_MAX_REPLICAS, &hpa::BASELINE_ABOVE_TARGET, &hpa::HELD_BY_METRIC, &hpa::UTILIZATION_OF_REQUEST];
    let mut metrics = case.family.all::<Hpa>().flat_map(|hpa| &hpa.metrics);
    let is_of_claims = amount.resource.rsplit('.').next() == Some("storage");
    let (sets_request, sets_limit) = match amount.place {
        Place::Target { .. } if slip.is_too_large => {
            return error("this metric never adds a pod", &[&hpa::AT_MIN_REPLICAS]);
        }
        Place::Target { .. } => return error("the HPA runs to its maximum", &at_maximum),
        Place::Quota { .. } | Place::Range { list: LimitList::Max, .. } if !slip.is_too_large && is_of_claims => {
            return error("no volume claim fits in it", &[]);
        }
        Place::Quota { .. } if !slip.is_too_large => return error("no pod fits in it", &[&workload::PODS_NOT_CREATED]),
        Place::Range { list: LimitList::Max, .. } if !slip.is_too_large => {
            return error("pods are refused", &[&workload::PODS_NOT_CREATED]);
        }
        Place::Pod { side: Side::Request, .. } | Place::Range { list: LimitList::Min, .. } => (true, false),
        Place::Pod { resources, .. } => (resources.requests.get(amount.resource).is_absent(), true),
        Place::Range { list, limit, .. } => {
            let sets = |side| admission::default_in(limit, side, amount.resource).is_some_and(|(from, _)| from == list);
            (sets(Side::Request), sets(Side::Limit))
        }
        _ => (false, false),
    };
    match (slip.is_too_large, amount.unit()) {
        (true, Unit::Cores) if sets_request && slip.confidence > Confidence::Possible => {
            // There are machines with a few hundred cores.
            let is_sure = slip.confidence == Confidence::Confirmed;
            let effect = if is_sure { "no node can hold the pod" } else { "few nodes, if any, can hold the pod" };
            error(effect, &[&no_pods[..], &[&workload::PODS_NOT_CREATED]].concat())
        }
        (true, _) if sets_request => warning("few nodes can hold the pod"),
        (true, _) => warning("it limits nothing"),
        (false, Unit::Bytes) if sets_limit => error("the container cannot run", &no_pods),
        _ if sets_request && metrics.any(|metric| metric.utilization_of() == Some(amount.resource)) => {
            error("the HPA runs to its maximum", &at_maximum)
        }
        _ if sets_limit => warning("the container barely runs"),
        _ => warning("it reserves almost nothing"),
    }
}

/// `averageValue: 80` under `type: Utilization` is a percentage in the wrong field.
fn meant_percentage(amount: &Amount<'_>) -> Option<Fix> {
    let Place::Target { metric: Metric { target, .. }, .. } = amount.place else { return None };
    let percent: u8 = amount.quantity.text().parse().ok()?;
    let is_percentage = target.known_type() == Some(TargetType::Utilization);
    is_percentage.then(|| Fix {
        summary: format!("For {percent}% of the request, write averageUtilization: {percent} instead."),
        ..amount.rewrite(amount.quantity.text())
    })
}
