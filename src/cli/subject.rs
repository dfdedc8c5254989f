//! The flags that say what a command is about.

use std::path::Path;

use anyhow::{Result, bail, ensure};

use crate::base::{Kind, Selector};
use crate::evidence::Query;

#[derive(Debug, clap::Args)]
pub struct SubjectArgs {
    /// TYPE/NAME, TYPE NAME or TYPE, as in kubectl: deploy/web, hpa web, nodes
    #[arg(value_name = "SUBJECT")]
    words: Vec<String>,
    /// The namespace [default: the context's for a cluster, every one for files]
    #[arg(short, long)]
    namespace: Option<String>,
    /// Look in every namespace
    #[arg(short = 'A', long)]
    pub all_namespaces: bool,
    /// Only objects with these labels, such as app=web
    #[arg(short = 'l', long)]
    selector: Option<Selector>,
}

impl SubjectArgs {
    /// The namespace is as typed: a live cluster still has to fill in its context's.
    pub fn query(&self) -> Result<Query> {
        // A shell turns `-f *.log` into one -f and several words.
        if let Some(file) = self.words.iter().map(Path::new).find(|word| word.extension().is_some() && word.is_file()) {
            bail!("{} is a file, and each file needs a -f of its own. -f also reads a whole folder", file.display());
        }
        let (type_word, name) = match self.words.as_slice() {
            [] => (None, None),
            [word] => word.split_once('/').map_or((Some(word.as_str()), None), |(kind, name)| (Some(kind), Some(name))),
            [kind, name] if !kind.contains('/') && !name.contains('/') => (Some(kind.as_str()), Some(name.as_str())),
            [first, ..] if !first.contains('/') && matches!(Kind::from_word(first), Kind::Other(_)) => {
                bail!("{first} is not a command. `kubectl whyscale --help` lists them")
            }
            _ => bail!("name one subject at a time, or a type and -l for several"),
        };
        let is_name = |word: &str| !word.is_empty() && !word.contains('/');
        ensure!(
            type_word.into_iter().chain(name).all(is_name),
            "name the subject as TYPE/NAME, such as deploy/web, and its namespace with -n"
        );
        Ok(Query {
            type_word: type_word.map(str::to_owned),
            name: name.map(str::to_owned),
            namespace: self.namespace.clone().filter(|_| !self.all_namespaces),
            selector: self.selector.clone(),
        })
    }
}
