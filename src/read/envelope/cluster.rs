//! Which cluster an envelope says that its record came from.

use crate::base::tree::Cursor;
use crate::base::{Text, may_be_same};
use crate::evidence::cluster::{ClusterFacts, Platform};
use crate::platform::recognise::NamedCluster;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ClusterId {
    pub name: Text,
    pub platform: Option<Platform>,
    /// The AWS account, Google project or Azure subscription.
    pub account: Option<Text>,
    /// The Google location or Azure resource group.
    pub place: Option<Text>,
}

impl ClusterId {
    pub fn of(envelope: Cursor<'_>) -> Option<Self> {
        envelope.node()?.entries().iter().find_map(|(key, value)| {
            let value = value.cursor();
            match key.as_ref() {
                "resource" => Self::google(value.at("labels")),
                "logGroup" | "logGroupName" | "@log" => Self::aws(value.text()?, envelope.at("owner").text()),
                "resourceId" | "_ResourceId" | "ResourceId" => Self::azure(value.text()?),
                "__tag__:_cluster_id_" => Self::named(value.text()?, Some(Platform::Ack)),
                "clusterName" => Self::named(value.text()?, None),
                "labels" | "stream" => Self::named(value.at("cluster").text()?, None),
                "orchestrator" => Self::named(value.path("cluster.name").text()?, None),
                _ => None,
            }
        })
    }

    pub fn named(name: &str, platform: Option<Platform>) -> Option<Self> {
        (!name.is_empty()).then(|| Self { name: name.into(), platform, account: None, place: None })
    }

    fn google(labels: Cursor<'_>) -> Option<Self> {
        let label = |key| labels.at(key).text().map(Text::from);
        let cluster = Self::named(labels.at("cluster_name").text()?, Some(Platform::Gke))?;
        Some(Self { account: label("project_id"), place: label("location"), ..cluster })
    }

    /// `/aws/eks/NAME/cluster`, after `ACCOUNT:` in the results of Logs Insights.
    fn aws(group: &str, owner: Option<&str>) -> Option<Self> {
        let (account, rest) = group.split_once("/aws/eks/")?;
        let cluster = Self::named(rest.strip_suffix("/cluster")?, Some(Platform::Eks))?;
        Some(Self { account: account.strip_suffix(':').or(owner).map(Text::from), ..cluster })
    }

    /// `/subscriptions/S/resourcegroups/G/providers/microsoft.containerservice/managedclusters/NAME`, in any case.
    fn azure(id: &str) -> Option<Self> {
        let after = |word: &str| {
            let mut parts = id.split('/').skip_while(|part| !part.eq_ignore_ascii_case(word));
            parts.nth(1).map(Text::from_str_to_lowercase)
        };
        let cluster = Self::named(&after("managedclusters")?, Some(Platform::Aks))?;
        Some(Self { account: after("subscriptions"), place: after("resourcegroups"), ..cluster })
    }

    /// What the commands that fetch more of this cluster's logs need to know.
    pub fn facts(&self) -> ClusterFacts {
        let of_google =
            |text: &Option<Text>| text.as_ref().filter(|_| self.platform == Some(Platform::Gke)).map(Text::to_string);
        let name = self.platform.map(|_| self.name.to_string());
        ClusterFacts {
            platform: self.platform,
            name,
            region: of_google(&self.place),
            account: of_google(&self.account),
            ..ClusterFacts::default()
        }
    }

    /// Tells clusters of one name apart.
    pub fn full_name(&self) -> String {
        itertools::join(self.account.iter().chain(&self.place).chain([&self.name]), "/")
    }

    /// Also to the names that the providers give it in a kubeconfig.
    pub fn answers_to(&self, name: &str) -> bool {
        let in_kubeconfig = NamedCluster::parse(name).is_some_and(|named| {
            self.platform == Some(named.platform)
                && self.name == named.name
                && may_be_same(self.account.as_deref(), named.account)
                && may_be_same(self.place.as_deref(), Some(named.region))
        });
        in_kubeconfig || name.eq_ignore_ascii_case(&self.name) || name.eq_ignore_ascii_case(&self.full_name())
    }

    /// Whether the two agree in all that both tell.
    pub fn may_be(&self, other: &Self) -> bool {
        self.name == other.name
            && may_be_same(self.platform, other.platform)
            && may_be_same(self.account.as_ref(), other.account.as_ref())
            && may_be_same(self.place.as_ref(), other.place.as_ref())
    }
}
