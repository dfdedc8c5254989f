//! Where a Git repository starts.

use std::path::Path;

pub fn is_repository_root(folder: &Path) -> bool {
    folder.join(".git").exists()
}
