//! What a builder starts from: some commits merged, with every conflict in plain sight.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use git2::{Index, IndexEntry, MergeFileInput, MergeFileOptions, Oid, Repository};

use super::tree::{self, Entry, Files, Kind};
use super::{GitError, Project, find, record};
use crate::kernel::ids::CommitId;

/// The labels on conflict markers. They tell ours from any that a project holds on purpose.
const EARLIER: &str = "earlier work";
const INCOMING: &str = "incoming work";
const SPARE_SUFFIX: &str = "~conflict";

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Start {
    pub parents: Vec<CommitId>,
    /// The paths that the builder must settle:
    /// - a text file that both sides changed holds conflict markers;
    /// - a file that one side changed and the other deleted is there, as changed, unless the
    ///   change was reapplied: that would restore what a removed commit held;
    /// - where two versions cannot share a path (binaries, links, a file and a folder), one is
    ///   beside it as `NAME~conflict`, which is listed too and must not remain.
    pub conflicts: Vec<String>,
    /// The commits whose changes it has without their history.
    pub reapplied: Vec<CommitId>,
    pub(super) tree: Oid,
    pub(super) spares: Vec<PathBuf>,
}

impl Project {
    /// Merges `commits` in order, leaving out each that another one contains. The same commits
    /// give the same start; none gives the empty project.
    pub fn combine(&self, commits: &[CommitId]) -> Result<Start, GitError> {
        let parents = self.independent(commits)?;
        let repo = self.repo()?;
        let mut merged = find(&repo, &parents[0])?;
        let mut merge = Merge { repo: &repo, conflicts: BTreeSet::new(), spares: Vec::new() };
        for (done, parent) in parents.iter().enumerate().skip(1) {
            let index = repo.merge_commits(&merged, &find(&repo, parent)?, None)?;
            let tree = tree::write(&repo, &merge.settle(&index, true)?)?;
            // No ref ever names this commit: it lets the next merge find its base.
            let step = record(&repo, tree, &parents[..=done], "Merge", merged.time())?;
            merged = find(&repo, &step)?;
        }
        Ok(merge.into_start(parents, merged.tree_id()))
    }

    /// Adds to `onto` what `commit` changed relative to the merge of `since`, without its history.
    pub fn reapply(
        &self,
        onto: Start,
        commit: &CommitId,
        since: &[CommitId],
    ) -> Result<Start, GitError> {
        let ancestor = self.combine(since)?.tree;
        let repo = self.repo()?;
        let (ancestor, incoming) = (repo.find_tree(ancestor)?, repo.find_tree(onto.tree)?);
        let index = repo.merge_trees(&ancestor, &find(&repo, commit)?.tree()?, &incoming, None)?;
        let conflicts = onto.conflicts.iter().map(PathBuf::from).collect();
        let mut merge = Merge { repo: &repo, conflicts, spares: onto.spares };
        let tree = tree::write(&repo, &merge.settle(&index, false)?)?;
        let reapplied = onto.reapplied.into_iter().chain([commit.clone()]).collect();
        Ok(Start { reapplied, ..merge.into_start(onto.parents, tree) })
    }

    fn independent(&self, commits: &[CommitId]) -> Result<Vec<CommitId>, GitError> {
        let mut kept = Vec::new();
        for commit in commits {
            let mut needed = !kept.contains(commit);
            for other in commits.iter().filter(|other| *other != commit) {
                needed = needed && !self.descends(other, commit)?;
            }
            if needed {
                kept.push(commit.clone());
            }
        }
        Ok(if kept.is_empty() { vec![self.root()] } else { kept })
    }
}

pub(super) fn has_markers(content: &[u8]) -> bool {
    let markers = [format!("<<<<<<< {EARLIER}"), format!(">>>>>>> {INCOMING}")];
    let mut lines = content.split(|byte| *byte == b'\n');
    lines.any(|line| markers.iter().any(|marker| line.starts_with(marker.as_bytes())))
}

struct Merge<'repo> {
    repo: &'repo Repository,
    conflicts: BTreeSet<PathBuf>,
    spares: Vec<PathBuf>,
}

impl Merge<'_> {
    fn into_start(self, parents: Vec<CommitId>, tree: Oid) -> Start {
        let conflicts = self.conflicts.iter().map(|path| path.display().to_string()).collect();
        Start { parents, conflicts, reapplied: Vec::new(), tree, spares: self.spares }
    }

    /// Turns the result of a merge into files that can all exist at once.
    fn settle(&mut self, index: &Index, restores_deleted: bool) -> Result<Files, GitError> {
        const STAGE: u16 = 0x3000;
        let clean = index.iter().filter(|entry| entry.flags & STAGE == 0);
        let mut files: Files = clean.filter_map(located).collect();
        let mut displaced = Vec::new();
        for conflict in index.conflicts()? {
            let conflict = conflict?;
            let [ancestor, ours, theirs] = [conflict.ancestor, conflict.our, conflict.their]
                .map(|side| side.and_then(located));
            let (path, entry) = match (ours, theirs) {
                (Some((path, ours)), Some((_, theirs))) => {
                    let ancestor = ancestor.map(|(_, entry)| entry);
                    let (entry, spare) = self.reconcile(&path, ancestor, ours, theirs)?;
                    displaced.extend(spare.map(|spare| (path.clone(), spare)));
                    (path, entry)
                }
                (Some((path, _)), None) if !restores_deleted => {
                    self.conflicts.insert(path);
                    continue;
                }
                (Some(survivor), None) | (None, Some(survivor)) => survivor,
                (None, None) => continue,
            };
            self.conflicts.insert(path.clone());
            files.insert(path, entry);
        }

        let in_the_way = files.keys().filter(|path| tree::has_below(&files, path));
        for path in in_the_way.cloned().collect::<Vec<_>>() {
            displaced.extend(files.remove_entry(&path));
        }
        for (path, entry) in displaced {
            // The builder could never clear these away. They stay in the history.
            if entry.kind != Kind::Submodule && !tree::steers_codex(&path) {
                let spare = free_name(&files, &path);
                files.insert(spare.clone(), entry);
                self.conflicts.insert(spare.clone());
                self.spares.push(spare);
            }
            self.conflicts.insert(path);
        }
        Ok(files)
    }

    /// What goes at a path that both sides changed, and what goes beside it.
    fn reconcile(
        &self,
        path: &Path,
        ancestor: Option<Entry>,
        ours: Entry,
        theirs: Entry,
    ) -> Result<(Entry, Option<Entry>), GitError> {
        // The builder cannot edit these, so the later commit decides.
        if tree::steers_codex(path) {
            return Ok((theirs, None));
        }
        if theirs.kind == Kind::Submodule || ours.kind == Kind::Submodule {
            return Ok((theirs, Some(ours)));
        }
        let (Some(our_text), Some(their_text)) = (self.text(ours)?, self.text(theirs)?) else {
            return Ok((ours, Some(theirs)));
        };
        let old_text = ancestor.map(|entry| self.text(entry)).transpose()?.flatten();
        let old_text = old_text.unwrap_or_default();
        let [old, our, their] = [&old_text, &our_text, &their_text].map(|text| {
            let mut input = MergeFileInput::new();
            input.content(text);
            input
        });
        let mut options = MergeFileOptions::new();
        options.our_label(EARLIER)?.their_label(INCOMING)?;
        let marked = git2::merge_file(&old, &our, &their, Some(&mut options))?;
        let we_kept_the_mode = ancestor.is_some_and(|old| old.kind == ours.kind);
        let kind = if we_kept_the_mode { theirs.kind } else { ours.kind };
        Ok((Entry { id: tree::write_blob(self.repo, marked.content())?, kind }, None))
    }

    /// The content, if markers can go in it.
    fn text(&self, entry: Entry) -> Result<Option<Vec<u8>>, GitError> {
        if !entry.kind.is_regular() || tree::is_lfs_pointer(self.repo, entry)? {
            return Ok(None);
        }
        let blob = self.repo.find_blob(entry.id)?;
        Ok((!blob.content().contains(&0)).then(|| blob.content().to_vec()))
    }
}

fn located(entry: IndexEntry) -> Option<(PathBuf, Entry)> {
    let kind = Kind::of(entry.mode.cast_signed())?;
    Some((OsStr::from_bytes(&entry.path).into(), Entry { id: entry.id, kind }))
}

fn free_name(files: &Files, path: &Path) -> PathBuf {
    let mut name = path.to_owned();
    while files.contains_key(&name) || tree::has_below(files, &name) {
        name.as_mut_os_string().push(SPARE_SUFFIX);
    }
    name
}
