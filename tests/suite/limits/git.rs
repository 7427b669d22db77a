//! A candidate, and a repository's tree.

use std::fs::{self, File};
use std::path::Path;

use pactroom::kernel::ids::CommitId;

use super::{assert_has, capped};
use crate::tools::git::Room;

fn sparse(path: &Path, size: u64) {
    File::create(path).unwrap().set_len(size).unwrap();
}

/// Stores a tree whose entries are all folders or files with the same content.
fn tree(room: &Room, names: impl IntoIterator<Item = String>, mode: &str, id: &str) -> String {
    let id = hex::decode(id).unwrap();
    let entry = |name| [format!("{mode} {name}\0").as_bytes(), &id].concat();
    let entries: Vec<_> = names.into_iter().flat_map(entry).collect();
    fs::write(room.repo().join("object"), entries).unwrap();
    room.git(&["hash-object", "-w", "--literally", "-t", "tree", "object"])
}

/// Stores a tree of empty files.
fn leaves(room: &Room, count: usize, name_length: usize) -> String {
    let blob = room.git(&["hash-object", "-w", "/dev/null"]);
    tree(room, (0..count).map(|n| format!("{n:0name_length$}")), "100644", &blob)
}

fn count_files(room: &Room, tree: &str) -> Result<usize, String> {
    let commit = CommitId(room.git(&["commit-tree", "-m", "Large", tree]));
    room.project.files(&commit).map(|files| files.len()).map_err(|error| error.to_string())
}

#[test]
fn a_candidates_bytes() {
    capped(async {
        let room = Room::new();
        let start = room.start(&[]);
        let one = room.rejection(&start, |dir| sparse(&dir.join("a"), (20 << 20) + 1));
        assert_has(&one, "`a` is larger than 20 MiB");

        // Files are taken in order, so the ten were within both limits.
        let all = room.rejection(&start, |dir| {
            (0..10).for_each(|n| sparse(&dir.join(n.to_string()), 20 << 20));
            sparse(&dir.join("last"), 1);
        });
        assert_has(&all, "`last` takes the new and changed files past 200 MiB");
    });
}

#[test]
fn a_candidates_new_files() {
    capped(async {
        let room = Room::new();
        let many = room.rejection(&room.start(&[]), |dir| {
            (1..=5001).for_each(|n| sparse(&dir.join(format!("{n:04}")), 0));
        });
        assert_has(&many, "`5001` is one of more than 5000 new files");
    });
}

#[test]
fn a_file_of_ignore_rules() {
    capped(async {
        let room = Room::new();
        let built = room.build(&room.start(&[]), |dir| {
            fs::write(dir.join(".gitignore"), "#".repeat((1 << 20) - 2) + "\nab").unwrap();
            ["a", "ab"].iter().for_each(|name| sparse(&dir.join(name), 0));
        });
        assert_eq!(room.paths(&built.unwrap().commit), [".gitignore", "ab"]);
    });
}

#[test]
fn the_depth_of_folders() {
    capped(async {
        let room = Room::new();
        let deep = |dir: &Path| fs::create_dir_all(dir.join("a/".repeat(101))).unwrap();
        assert_has(&room.rejection(&room.start(&[]), deep), "more than 100 folders deep");

        let built = room.build(&room.start(&[]), |dir| {
            fs::create_dir_all(dir.join("a/".repeat(100))).unwrap();
            sparse(&dir.join("a/".repeat(100) + "file"), 0);
        });
        let deepest = room.project.tree_of(&built.unwrap().commit).unwrap().to_string();
        assert_eq!(count_files(&room, &deepest), Ok(1));
        let deeper = tree(&room, ["a".into()], "40000", &deepest);
        assert_has(&count_files(&room, &deeper).unwrap_err(), "100 levels of folders");
    });
}

#[test]
fn the_number_of_a_trees_paths() {
    capped(async {
        let room = Room::new();
        // 101 folders and 101 times 9,900 files are one path too many.
        let folders = (0..101).map(|n| format!("{n:03}"));
        let root = tree(&room, folders, "40000", &leaves(&room, 9900, 4));
        assert_has(&count_files(&room, &root).unwrap_err(), "over 1000000 paths");
    });
}

#[test]
fn the_length_of_a_trees_paths() {
    capped(async {
        let room = Room::new();
        // These paths come to 128 MiB, and the folder is a path too.
        let under_a_long_name =
            |files| tree(&room, ["a".repeat((32 << 10) - 5)], "40000", &leaves(&room, files, 4));
        assert_has(&count_files(&room, &under_a_long_name(4096)).unwrap_err(), "over 128 MiB");
    });
}
