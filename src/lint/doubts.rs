//! Findings that what Kustomize does to a file may make moot.

use std::path::Path;

use super::header;
use super::kustomize::Kustomize;
use crate::base::Confidence;
use crate::report::Finding;

impl Kustomize {
    /// Whether the finding is about a namespace that never reaches a cluster.
    pub fn replaces_namespace(&self, file: &Path, finding: &Finding) -> bool {
        header::is_about_namespace(finding) && self.builders(file).always_set_a_namespace()
    }

    /// A kustomization has many ways to set labels.
    pub fn doubt_labels(&self, file: &Path, finding: Finding) -> Finding {
        const REASON: &str = "Kustomize may set these labels. To be sure, lint the output of kustomize build.";
        let is_built = header::is_about_labels(&finding) && !self.builders(file).folders.is_empty();
        if is_built { finding.at_most(Confidence::Possible).say(REASON) } else { finding }
    }

    /// `files` are those that the finding cites.
    pub fn doubt_if_patched(&self, files: &[&Path], finding: Finding) -> Finding {
        const REASON: &str = "A Kustomize patch may mend this. To be sure, lint the output of kustomize build.";
        if self.may_mend(files, &finding) { finding.at_most(Confidence::Possible).say(REASON) } else { finding }
    }
}
