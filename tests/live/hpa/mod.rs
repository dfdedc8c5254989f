//! The HPA's arithmetic and the suggested commands, against the real controller.

mod differential;
mod fixes;
mod inquiries;
mod scenario;
