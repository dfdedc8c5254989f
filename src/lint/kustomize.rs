//! What kustomization files say of the files around them. Nothing is built: `kustomize build` does that.

use std::path::{Path, PathBuf};

use foldhash::{HashMap, HashSet};
use itertools::Itertools;
use regex::Regex;

use super::text::text_at;
use crate::base::Text;
use crate::base::tree::Cursor;
use crate::read::yaml;
use crate::report::{Finding, Rule};
use crate::rules::{hpa, manifest, workload};

pub const FILE_NAMES: [&str; 3] = ["kustomization.yaml", "kustomization.yml", "Kustomization"];

/// A patch that holds one of these words may mend what these rules find in its base.
static MENDS: [(&[&str], &[&Rule]); 3] = [
    (&["resources"], &[&hpa::MISSING_REQUEST, &workload::PODS_NOT_CREATED, &manifest::MAX_UNREACHABLE]),
    (&["replicas", "minReplicas"], &[&manifest::PDB_BLOCKS_EVICTION, &hpa::DISABLED_AT_ZERO]),
    (&["replicas: null", "/spec/replicas"], &[&workload::REPLICAS_PINNED]),
];

#[derive(Default)]
pub struct Kustomize {
    /// Each kustomization file, with the folders that it builds on.
    pub overlays: Vec<(PathBuf, Vec<PathBuf>)>,
    /// For each file or folder, the folders whose kustomizations list it.
    listers: HashMap<PathBuf, Vec<PathBuf>>,
    /// For each folder, the namespace that its kustomization gives to all that it builds.
    namespaces: HashMap<PathBuf, Text>,
    patch_files: HashSet<PathBuf>,
    /// For each folder, what the patches of its kustomization may mend.
    mends: HashMap<PathBuf, Vec<Mend>>,
    /// For each folder, the components that patch all that it builds.
    components: HashMap<PathBuf, Vec<PathBuf>>,
    /// The folders that build on a URL, which may be of any file here.
    with_remote_base: Vec<PathBuf>,
    /// The names that patches on such a base give, each with a rule whose finding the patch may mend.
    remote_mends: HashSet<(Text, &'static str)>,
}

struct Mend {
    /// Of the patched objects, if it gives one.
    name: Option<Text>,
    /// Kustomize reads that name as a pattern.
    pattern: Option<Regex>,
    rules: Vec<&'static Rule>,
}

impl Mend {
    fn may_reach(&self, finding: &Finding) -> bool {
        self.rules.contains(&finding.rule)
            && self.pattern.as_ref().is_none_or(|pattern| finding.objects().any(|id| pattern.is_match(&id.name)))
    }
}

/// The kustomizations that list a file, and all that build on those.
pub struct Builders<'a> {
    pub folders: HashSet<&'a Path>,
    /// Those that they put it in, with `None` if some build leaves it as it is.
    pub namespaces: HashSet<Option<&'a Text>>,
}

impl Builders<'_> {
    pub fn always_set_a_namespace(&self) -> bool {
        !self.namespaces.is_empty() && !self.namespaces.contains(&None)
    }
}

impl Kustomize {
    pub fn read(folders: &[&Path]) -> Self {
        let mut kustomize = Self::default();
        for (folder, path) in folders.iter().flat_map(|folder| FILE_NAMES.map(|name| (folder, folder.join(name)))) {
            let Ok(text) = text_at(&path) else { continue };
            // One that does not parse is reported with the other files, where it is among them.
            yaml::documents(&text, 1, |document| kustomize.take(folder, &path, document.cursor())).ok();
        }
        Self { remote_mends: kustomize.named_on_remote_bases(), ..kustomize }
    }

    fn named_on_remote_bases(&self) -> HashSet<(Text, &'static str)> {
        let builders =
            self.with_remote_base.iter().flat_map(|it| self.builders(it).folders.into_iter().chain([it.as_path()]));
        let named = self.mends_of(builders).filter_map(|mend| Some((mend.name.as_ref()?, &mend.rules)));
        named.flat_map(|(name, rules)| rules.iter().map(|rule| (name.clone(), rule.name))).collect()
    }

    fn take(&mut self, folder: &Path, path: &Path, document: Cursor<'_>) {
        let listed = |keys: [&'static str; 3]| keys.into_iter().flat_map(|key| document.at(key).items());
        let resolve = |entry: Cursor<'_>| folder.join(entry.text()?).canonicalize().ok();
        let parts = listed(["resources", "bases", "components"]).map(resolve).collect_vec();
        self.with_remote_base.extend(parts.contains(&None).then(|| folder.to_owned()));
        let parts = parts.into_iter().flatten().collect_vec();
        self.overlays.push((path.to_owned(), parts.iter().filter(|part| part.is_dir()).cloned().collect()));
        for part in parts {
            self.listers.entry(part).or_default().push(folder.to_owned());
        }
        self.components.insert(folder.to_owned(), document.at("components").items().filter_map(resolve).collect());
        let namespace = document.at("namespace").text().filter(|name| !name.is_empty());
        self.namespaces.extend(namespace.map(|name| (folder.to_owned(), name.into())));

        for patch in listed(["patches", "patchesStrategicMerge", "patchesJson6902"]) {
            let source = patch.at("path").or(patch.at("patch")).or(patch);
            let file = resolve(source).filter(|file| file.is_file());
            let text = file.as_ref().and_then(|file| text_at(file).ok());
            self.note_patch(
                folder,
                patch.path("target.name").text(),
                text.as_deref().or(source.text()).unwrap_or_default(),
            );
            self.patch_files.extend(file);
        }
        for count in document.at("replicas").items() {
            self.note_patch(folder, count.at("name").text(), "replicas");
        }
    }

    fn note_patch(&mut self, folder: &Path, target: Option<&str>, text: &str) {
        let fitting = MENDS.iter().filter(|(words, _)| words.iter().any(|word| text.contains(word)));
        let rules = fitting.flat_map(|(_, rules)| *rules).copied().collect_vec();
        if rules.is_empty() {
            return;
        }
        let mends = self.mends.entry(folder.to_owned()).or_default();
        yaml::documents(text, 1, |patch| {
            let name = target.or(patch.cursor().path("metadata.name").text());
            let pattern = name.and_then(|name| Regex::new(&format!("^(?:{name})$")).ok());
            mends.push(Mend { name: name.map(Text::from), pattern, rules: rules.clone() });
        })
        .ok();
    }

    pub fn is_patch(&self, path: &Path) -> bool {
        self.patch_files.contains(path)
    }

    pub fn builders<'a>(&'a self, file: &'a Path) -> Builders<'a> {
        let (mut reached, mut namespaces) = (HashSet::default(), HashSet::default());
        let mut waiting = vec![(file, None)];
        while let Some((part, namespace)) = waiting.pop() {
            let listers = self.listers.get(part);
            if namespace.is_some() || listers.is_none() {
                namespaces.insert(namespace);
            }
            // An overlay's namespace replaces its base's.
            let above = listers.into_iter().flatten().map(|it| (it.as_path(), self.namespaces.get(it).or(namespace)));
            waiting.extend(above.filter(|step| reached.insert(*step)));
        }
        Builders { folders: reached.into_iter().map(|(folder, _)| folder).collect(), namespaces }
    }

    /// Whether a patch on these files, or on a remote base, may mend what was found.
    pub fn may_mend(&self, files: &[&Path], finding: &Finding) -> bool {
        let builders =
            files.iter().flat_map(|file| file.ancestors().take(2)).flat_map(|part| self.builders(part).folders);
        self.mends_of(builders).any(|mend| mend.may_reach(finding))
            || finding.objects().any(|id| self.remote_mends.contains(&(id.name.clone(), finding.rule.name)))
    }

    fn mends_of<'a>(&'a self, folders: impl Iterator<Item = &'a Path>) -> impl Iterator<Item = &'a Mend> {
        folders.flat_map(|folder| self.with_components(folder)).filter_map(|folder| self.mends.get(folder)).flatten()
    }

    fn with_components<'a>(&'a self, folder: &'a Path) -> Vec<&'a Path> {
        let (mut all, mut visited) = (vec![folder], 0);
        while let Some(next) = all.get(visited) {
            let own = self.components.get(*next).into_iter().flatten().map(PathBuf::as_path);
            all.extend(own.filter(|component| !all.contains(component)).collect_vec());
            visited += 1;
        }
        all
    }
}
