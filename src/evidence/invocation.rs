//! How this run was aimed, so that a suggested command reaches the same cluster and files.

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Invocation {
    /// Those that chose the cluster and the user, such as `--context=prod`.
    pub flags: Vec<String>,
    /// `nodes`, `deploy/web`.
    pub subject: Option<String>,
    pub namespace: Option<String>,
    /// Without pipes, which cannot be read again.
    pub files: Vec<String>,
    pub had_pipe: bool,
    /// `--cluster`, where it only chose among an export's records. kubectl would not know the name.
    pub cluster_in_files: Option<String>,
}
