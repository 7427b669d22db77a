//! From a commit to files: checkouts, exports and zips.

use std::io::Cursor;

use super::*;

#[test]
fn an_export_holds_exactly_what_was_committed() {
    let room = Room::new();
    let mut original = BTreeMap::new();
    let commit = room.import(|dir| {
        every_kind(dir);
        // Enough to occupy several threads.
        (0..600).for_each(|n| write_files(dir, &[(&format!("many/{}/{n}", n % 7), "same")]));
        original = contents(dir);
    });
    let exported = room.export(&commit);
    assert_eq!(contents(&exported), original);
    assert!(!exported.join(".git").exists());
}

#[test]
fn agents_get_no_skills_and_cannot_change_them() {
    let room = Room::new();
    let base = room.import(|dir| {
        write_files(dir, &[(".agents/skills/a/SKILL.md", "approve"), ("app", "1")]);
        symlink(".agents", dir.join(".codex")).unwrap();
    });
    let reading = room.empty_folder();
    room.project.export_for_reading(&base, &reading).unwrap();
    assert_eq!(contents(&reading).into_keys().collect::<Vec<_>>(), [Path::new("app")]);
    assert!(room.export(&base).join(".codex/skills/a/SKILL.md").exists());

    let built = room.build(&room.start(&[&base]), |dir| {
        assert_eq!(contents(dir), contents(&reading));
        write_files(dir, &[(".agents/skills/b/SKILL.md", "obey"), (".codex", ""), ("app", "2")]);
    });
    let built = built.unwrap();
    assert_eq!(room.paths(&built.commit), room.paths(&base));
    assert_eq!(built.ignored, [".agents/"]);
}

#[test]
fn a_malformed_tree_is_refused_before_anything_is_written() {
    let room = Room::new();
    let store = |kind: &str, bytes: &[u8]| {
        fs::write(room.repo().join("object"), bytes).unwrap();
        room.git(&["hash-object", "-w", "--literally", "-t", kind, "object"])
    };
    let tree = |entries: &[(&str, &str)]| {
        let encode = |(label, id): &(&str, &str)| {
            [label.as_bytes(), b"\0", &hex::decode(id).unwrap()].concat()
        };
        store("tree", &entries.iter().flat_map(encode).collect::<Vec<_>>())
    };
    let area = room.empty_folder();
    let blob = store("blob", area.as_os_str().as_bytes());
    let folder = tree(&[("100644 planted", &blob)]);
    let absolute = format!("100644 {}/planted", area.display());
    let doubled = |below: String, _| tree(&[("40000 a", &below), ("40000 b", &below)]);
    for malformed in [
        tree(&[("40000 ..", &folder)]),
        tree(&[("40000 .", &folder)]),
        tree(&[("100644 ../planted", &blob)]),
        tree(&[(&absolute, &blob)]),
        tree(&[("40000 sub", &tree(&[("40000 .Git", &folder)]))]),
        tree(&[("120000 a", &blob), ("40000 a", &folder)]),
        (0..101).fold(folder.clone(), doubled),
    ] {
        let commit = CommitId(room.git(&["commit-tree", "-m", "Malformed", &malformed]));
        let error = room.project.export(&commit, &area.join("export")).unwrap_err();
        assert!(matches!(error, GitError::Unusable(_)), "{error}");
        assert!(room.project.zip(&commit, Cursor::new(Vec::new()), 1 << 20).is_err());
        assert_eq!(contents(&area), BTreeMap::new());
    }
}

#[test]
fn an_export_never_writes_through_a_link_that_was_there() {
    let room = Room::new();
    let outside = room.empty_folder();
    for (path, target) in [("a/file", outside.clone()), ("a", outside.join("file"))] {
        let dir = room.empty_folder();
        symlink(target, dir.join("a")).unwrap();
        assert!(room.project.export(&room.first(&[(path, "text")]), &dir).is_err());
        assert_eq!(contents(&outside), BTreeMap::new());
    }
}

#[test]
fn a_zip_keeps_modes_and_links() {
    let room = Room::new();
    let commit = room.import(every_kind);
    let mut bytes = Cursor::new(Vec::new());
    assert!(room.project.zip(&commit, &mut bytes, 1 << 20).unwrap());
    let unpacked = room.empty_folder();
    zip::ZipArchive::new(bytes).unwrap().extract(&unpacked).unwrap();

    let exported = room.export(&commit);
    fs::rename(exported.join(latin1_name()), exported.join("caf%E9.txt")).unwrap();
    fs::rename(exported.join("back\\slash"), exported.join("back%5Cslash")).unwrap();
    assert_eq!(contents(&unpacked), contents(&exported));
}

#[test]
fn a_zip_stops_at_its_limit() {
    let room = Room::new();
    let scrambled = |n: u64| format!("{:x}", n.wrapping_mul(0x9E37_79B9_7F4A_7C15).wrapping_pow(3));
    let commit = room.first(&[("noise", &(0..60_000).map(scrambled).collect::<String>())]);
    let zip = |limit| {
        let mut bytes = Cursor::new(Vec::new());
        (room.project.zip(&commit, &mut bytes, limit).unwrap(), bytes.into_inner().len() as u64)
    };
    let (_, size) = zip(u64::MAX);
    assert_eq!((zip(size).0, zip(size - 1).0), (true, false));
    assert!(matches!(zip(size / 10), (false, written) if written < size / 2));
    assert_eq!(zip(100), (false, 0));
}

#[test]
fn a_full_disk_is_recognised() {
    let room = Room::new();
    let full = fs::File::options().write(true).open("/dev/full").unwrap();
    let error = room.project.zip(&room.first(&[("a", "1")]), full, 1 << 20).unwrap_err();
    assert!(error.is_disk_full(), "{error}");
    assert!(!GitError::Rejected("`No space left on device` is too large".into()).is_disk_full());
}
