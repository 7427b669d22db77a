//! Refs, reading, grafts and diffs.

use proptest::array::{uniform3, uniform4};
use proptest::proptest;
use proptest::test_runner::{Config, RngSeed};

use super::*;

#[test]
fn every_project_starts_from_the_same_empty_commit() {
    let room = Room::new();
    let root = room.project.root();
    assert_eq!(root, Room::new().project.root());
    assert_eq!(room.git(&["rev-list", "--all"]), root.0);
    assert_eq!(room.project.files(&root).unwrap(), []);
    room.fsck();
}

#[test]
fn jobs_that_open_a_new_project_at_once_share_it() {
    let dir = tempfile::tempdir().unwrap();
    let repo = dir.path().join("rooms/workshop.git");
    std::thread::scope(|scope| {
        for job in 0..4 {
            let repo = &repo;
            scope.spawn(move || {
                let project = Project::open(repo).unwrap();
                project.set_ref(&format!("refs/heads/{job}"), &project.root()).unwrap();
            });
        }
    });
    assert_eq!(git(&repo, &["branch", "--format=%(refname:short)"]), "0\n1\n2\n3");
}

#[test]
fn a_ref_moves_although_a_crash_left_its_lock() {
    let room = Room::new();
    let commit = room.first(&[("a", "1")]);
    write_files(&room.repo(), &[("refs/heads/pact/T1.lock", "")]);
    room.project.set_ref("refs/heads/pact/T1", &commit).unwrap();
    assert!(room.project.set_ref("refs/heads/pact/T1", &CommitId("1".repeat(40))).is_err());
    assert!(room.project.set_ref("refs/../config", &commit).is_err());
    assert_eq!(room.git(&["rev-parse", "pact/T1"]), commit.0);
}

#[test]
fn descent_runs_one_way() {
    let room = Room::new();
    let [a, b] = ["a", "b"].map(|name| room.first(&[(name, "1")]));
    let root = room.project.root();
    let answers = [(&a, &a), (&a, &root), (&root, &a), (&a, &b)]
        .map(|(commit, ancestor)| room.project.descends(commit, ancestor).unwrap());
    assert_eq!(answers, [true, true, false, false]);
}

#[test]
fn reads_regular_files_through_links_that_stay_inside_and_lists_blobs() {
    let room = Room::new();
    let commit = room.import(|dir| {
        every_kind(dir);
        fs::write(dir.join("large"), vec![0; (4 << 20) + 1]).unwrap();
        let links = [
            ("src/up", "../folder/./lib.py"),
            ("folder", "src/deep"),
            ("loop", "loop"),
            ("above", "../run.sh"),
            ("absolute", "/run.sh"),
        ];
        for (link, target) in links {
            std::os::unix::fs::symlink(target, dir.join(link)).unwrap();
        }
    });
    let read = |path| room.project.read(&commit, path).unwrap();
    assert_eq!(read("src/deep/lib.py").unwrap(), b"one\ntwo\n");
    assert_eq!(read("src/up").unwrap(), b"one\ntwo\n");
    for path in ["absent", "src", "folder", "loop", "above", "absolute", "vendor/lib", "large"] {
        assert_eq!(read(path), None, "{path}");
    }
    let files = room.project.files(&commit).unwrap();
    assert_eq!(files.len(), room.paths(&commit).len() - 1);
    let id = room.git(&["rev-parse", &format!("{commit}:run.sh")]);
    assert!(files.contains(&("run.sh".into(), id)));
}

#[test]
fn a_graft_takes_the_selected_paths_and_nothing_else() {
    let room = Room::new();
    let base = room.first(&[("app", "1"), ("a_test", "1"), ("old_test", "1"), ("spec", "1")]);
    let from = room.first(&[("app", "2"), ("a_test", "2"), ("spec/b_test", "2"), ("new", "2")]);
    let is_test = |path: &Path| path.to_string_lossy().ends_with("_test");
    let graft = |onto| room.project.graft(onto, &from, is_test, "Tests only").unwrap();

    let grafted = graft(&base);
    assert_eq!(room.paths(&grafted), ["a_test", "app", "spec/b_test"]);
    assert_eq!([room.show(&grafted, "app"), room.show(&grafted, "a_test")], ["1", "2"]);
    assert_eq!(room.git(&["rev-parse", &format!("{grafted}^")]), base.0);
    assert_eq!(graft(&base), grafted);
    assert_eq!(graft(&grafted), grafted);
    room.fsck();
}

#[test]
fn a_diff_counts_lines_and_finds_renames() {
    let room = Room::new();
    let long = "a line that stays as it is\n".repeat(20);
    let from = room.first(&[("edit", "1\n2\n"), ("gone", "x\n"), ("old", &long)]);
    let to = room.first(&[
        (".gitattributes", "* -diff\n"),
        ("edit", "1\n3\n4\n"),
        ("logo", "\0"),
        ("new", &format!("{long}more\n")),
    ]);
    room.project.set_ref("refs/heads/main", &to).unwrap();
    let files = room.project.diff(&from, &to).unwrap().files;
    let rows = files.iter().map(|file| (&*file.path, file.added, file.removed));
    assert_eq!(
        rows.collect::<Vec<_>>(),
        [(".gitattributes", 1, 0), ("edit", 2, 1), ("gone", 0, 1), ("logo", 0, 0), ("new", 1, 0)]
    );
}

#[test]
fn git_applies_each_patch_to_give_the_same_tree() {
    let room = Room::new();
    let base = room.import(every_kind);
    let changed = room.edit(&base, |dir| {
        let rename = |from: &str, to: &str| fs::rename(dir.join(from), dir.join(to)).unwrap();
        rename("windows.txt", "a b/windows file.txt");
        make_executable(&dir.join("a b/windows file.txt"));
        rename("shortcut", "run.bat");
        rename("back\\slash", "empty file");
        rename("film.mp4", "fïlm.mp4");
        make_executable(&dir.join("src/deep/lib.py"));
        fs::remove_file(dir.join("src.py")).unwrap();
        write_files(dir, &[("logo.png", "\0GIF"), ("src.py/a b", "1"), ("new logo", "\0")]);
        fs::write(dir.join(latin1_name()), b"th\xe9\n").unwrap();
    });
    let root = room.project.root();
    for (from, to) in [(&root, &base), (&base, &changed), (&changed, &base), (&changed, &root)] {
        assert_patch_applies(&room, from, to);
    }
}

fn assert_patch_applies(room: &Room, from: &CommitId, to: &CommitId) {
    if from == to {
        return;
    }
    fs::write(room.repo().join("patch"), room.project.diff(from, to).unwrap().patch).unwrap();
    room.git(&["read-tree", &from.0]);
    room.git(&["apply", "--cached", "patch"]);
    assert_eq!(room.git(&["diff-index", "--cached", &to.0]), "");
    fs::remove_file(room.repo().join("index")).unwrap();
}

/// Few names and few contents, so that renames, changes of type and clashes are common.
fn small_tree(room: &Room, parent: &CommitId, choices: [u8; 4]) -> CommitId {
    let text = "a line that stays as it is\n".repeat(9);
    let versions = [format!("{text}1\n"), format!("{text}2"), "\0binary".into(), String::new()];
    room.edit(parent, |dir| {
        fs::remove_dir_all(dir).unwrap();
        fs::create_dir(dir).unwrap();
        for (name, choice) in ["a", "b c", "é", "z"].into_iter().zip(choices) {
            let content = &versions[usize::from(choice % 4)];
            match choice / 4 {
                0 | 1 => {}
                2 | 3 => write_files(dir, &[(name, content)]),
                4 => write_files(dir, &[(&format!("{name}/inner"), content)]),
                5 => symlink(choice.to_string(), dir.join(name)).unwrap(),
                _ => {
                    write_files(dir, &[(name, content)]);
                    make_executable(&dir.join(name));
                }
            }
        }
    })
}

proptest! {
    #![proptest_config(Config {
        cases: 32,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    })]

    #[test]
    fn any_change_gives_a_patch_that_applies_and_a_merge_that_can_be_checked_out(
        [base, ours, theirs] in uniform3(uniform4(0..28u8)),
    ) {
        let room = Room::new();
        let base = small_tree(&room, &room.project.root(), base);
        let [ours, theirs] = [ours, theirs].map(|side| small_tree(&room, &base, side));
        assert_patch_applies(&room, &base, &ours);

        let (start, workspace) = (room.start(&[&ours, &theirs]), room.empty_folder());
        room.project.checkout(&start, &workspace).unwrap();
        if start.conflicts.is_empty() {
            let merged = room.build(&start, |_| {}).unwrap().commit;
            assert!([ours, theirs].iter().all(|side| room.project.descends(&merged, side).unwrap()));
        }
        for path in &start.conflicts {
            assert!(workspace.join(path).symlink_metadata().is_ok(), "{path} is not visible");
        }
    }
}
