//! What bears on the autoscalers in the input, and is not in it.

use foldhash::HashSet;
use itertools::Itertools;

use super::Input;
use crate::base::{ObjectRef, may_be_same, words};
use crate::controllers::injection;
use crate::objects::Workload;
use crate::objects::hpa::{Hpa, SourceType};
use crate::report::{Report, Severity, changes};

pub struct Unchecked {
    /// Autoscalers whose targets no file defines, so that most rules could not judge them.
    lone_autoscalers: Vec<ObjectRef>,
    /// Injected containers whose requests an HPA needs, as `linkerd-proxy in Deployment web`.
    sidecars: Vec<String>,
}

impl Unchecked {
    pub fn of(input: &Input) -> Self {
        let objects = || input.files.iter().flat_map(|file| &file.objects);
        let defined = objects().into_group_map_by(|object| (&object.meta().id.kind, &object.meta().id.name));
        let (mut lone_autoscalers, mut sidecars) = (Vec::new(), Vec::new());
        for (autoscaler, target) in objects().filter_map(|object| Some((object, object.target()?))) {
            let Some(namesakes) = defined.get(&(&target.kind, &target.name)) else {
                lone_autoscalers.push(autoscaler.meta().id.clone());
                continue;
            };
            let Some(hpa) = autoscaler.downcast::<Hpa>() else { continue };
            let workloads = namesakes.iter().filter_map(|object| object.downcast::<Workload>());
            sidecars.extend(workloads.filter_map(|workload| bare_sidecar(hpa, workload)));
        }
        Self { lone_autoscalers, sidecars }
    }

    pub fn notes(&self, report: &Report) -> impl Iterator<Item = String> + use<> {
        let doubted: HashSet<_> =
            report.findings.iter().filter(|it| it.severity > Severity::Info).map(|it| &it.subject).collect();
        let names = self.lone_autoscalers.iter().unique().filter(|id| !doubted.contains(id));
        let names = names.map(changes::named).collect_vec();
        let list = words::list_some(&names, 3);
        let targets = match names.len() {
            0 => None,
            1 => Some(format!("Not checked: the target of {list}, which is not in the input.")),
            _ => Some(format!("Not checked: the targets of {list}, which are not in the input.")),
        };
        let sidecars = (!self.sidecars.is_empty()).then(|| {
            let list = words::list_some(self.sidecars.iter().unique(), 3);
            format!("Not checked: whether the injector gives {list} the request that an HPA needs.")
        });
        targets.into_iter().chain(sidecars)
    }
}

fn bare_sidecar(hpa: &Hpa, workload: &Workload) -> Option<String> {
    let id = &workload.meta.id;
    let template = workload.template.as_ref().filter(|_| may_be_same(hpa.meta.id.namespace(), id.namespace()))?;
    let of_whole_pod = hpa.metrics.iter().filter(|metric| metric.id.source == Some(SourceType::Resource));
    let mut resources = of_whole_pod.filter_map(|metric| metric.utilization_of());
    let sidecar = resources.find_map(|resource| injection::sidecar_without_request(template, resource))?;
    Some(format!("{sidecar} in {}", changes::named(id)))
}
