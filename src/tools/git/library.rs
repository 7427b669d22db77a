//! How libgit2 is set up: deaf to the host's git settings, durable, and idle between calls.

use std::ops::Deref;
use std::path::Path;
use std::sync::Once;

use git2::{Config, ConfigLevel, Repository, RepositoryOpenFlags};

pub fn configure() {
    static ONCE: Once = Once::new();
    // SAFETY: these settings must not change while libgit2 is in use. Every use needs a `Project`
    // or a `Branch`, and making either waits for this first.
    ONCE.call_once(|| unsafe {
        for level in [ConfigLevel::System, ConfigLevel::XDG, ConfigLevel::Global] {
            git2::opts::set_search_path(level, "").expect("these levels have a search path");
        }
        // Root may export from the service's state. libgit2 runs nothing that a repository names.
        git2::opts::set_verify_owner_validation(false).expect("this only sets a flag");
        // As in git: objects are hashed when they arrive, and zlib's checksum guards each read.
        git2::opts::strict_hash_verification(false);
        git2::opts::strict_object_creation(false);
    });
}

/// An open repository. Closing it gives the memory that the work used back to the system.
pub struct Repo {
    inner: Repository,
    // Fields are dropped in order, so this comes last.
    _trim: Trim,
}

impl Repo {
    pub fn open(dir: &Path) -> Result<Self, git2::Error> {
        // Unlike `open_bare`, this reads where the history of a shallow remote ends.
        let exactly_here = RepositoryOpenFlags::NO_SEARCH | RepositoryOpenFlags::NO_DOTGIT;
        let inner = Repository::open_ext(dir, exactly_here, None::<&Path>)?;
        // Kept out of the config file, where the `git` program would warn of it on every run.
        inner.set_config(&Config::create_from_str("[core]\nfsyncObjectFiles = true\n")?)?;
        Ok(Self { inner, _trim: Trim })
    }
}

impl Deref for Repo {
    type Target = Repository;

    fn deref(&self) -> &Repository {
        &self.inner
    }
}

struct Trim;

/// glibc would otherwise keep what is freed, for each thread that did such work.
#[cfg(target_env = "gnu")]
impl Drop for Trim {
    fn drop(&mut self) {
        unsafe extern "C" {
            safe fn malloc_trim(keep: usize) -> std::ffi::c_int;
        }
        malloc_trim(0);
    }
}
