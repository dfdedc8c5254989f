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

impl Invocation {
    /// The flags, each with its value, that give another question the same records.
    pub fn file_options(&self) -> impl Iterator<Item = (&'static str, &str)> {
        let cluster = self.cluster_in_files.iter().map(|name| ("--cluster", name.as_str()));
        cluster.chain(self.files.iter().map(|file| ("-f", file.as_str())))
    }

    pub fn had_files(&self) -> bool {
        self.had_pipe || !self.files.is_empty()
    }
}
