//! Nodes, what ties pods to them, and what node autoscalers say.

mod autoscaler;
mod karpenter;
mod message;
mod node;
mod placement;
mod status;

pub use autoscaler::{Installation, Program, USUAL_NAMESPACE, Version, status_id};
pub use karpenter::{DisruptionBudget, NodeClaim, NodePool};
pub use message::{
    Cause, Closure, Cooldown, Excuse, Hold, NodeMessage, Obstacle, PodHold, Refusal, Rejection, Saying, Share,
};
pub use node::{Claim, Effect, ListedPod, Node, Taint, Volume};
pub use placement::{Constraints, HostPort, LocalVolume, NodeTerm, Placement, PodTerm, Spread, Toleration};
pub use status::{GroupStatus, MachineGroup, Priorities, Status};
