//! Resolves the paths that the operator writes in the config file or on the command line.

use std::path::{Path, PathBuf};

#[derive(Clone, Debug)]
pub struct PathResolver {
    base_directory: PathBuf,
    home_directory: Option<PathBuf>,
}

impl PathResolver {
    /// Relative paths start at `base_directory`, and `~` is the current user's home directory.
    pub fn new(base_directory: impl Into<PathBuf>) -> Self {
        Self { base_directory: base_directory.into(), home_directory: std::env::home_dir() }
    }

    #[must_use]
    pub fn with_home_directory(self, home_directory: impl Into<PathBuf>) -> Self {
        Self { home_directory: Some(home_directory.into()), ..self }
    }

    /// Expands a leading `~` component, or else joins `path` to the base directory.
    pub fn resolve_path(&self, path: impl AsRef<Path>) -> PathBuf {
        let path = path.as_ref();
        match (path.strip_prefix("~"), &self.home_directory) {
            (Ok(rest), Some(home_directory)) => home_directory.iter().chain(rest).collect(),
            _ => self.base_directory.join(path),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_leading_tilde_component_is_expanded() {
        let resolver = PathResolver::new("/srv").with_home_directory("/home/ada");
        for (path, expected) in [
            ("~", "/home/ada"),
            ("~/shop", "/home/ada/shop"),
            ("~//shop", "/home/ada/shop"),
            ("~shop", "/srv/~shop"),
            ("a/~/shop", "/srv/a/~/shop"),
            ("/opt/shop", "/opt/shop"),
        ] {
            assert_eq!(resolver.resolve_path(path).to_str(), Some(expected));
        }
    }
}
