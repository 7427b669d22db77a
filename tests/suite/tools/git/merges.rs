//! Starting from several commits.

use super::*;

fn lines(first: &str, last: &str) -> String {
    format!("{first}\n2\n3\n4\n5\n6\n7\n8\n{last}\n")
}

fn as_it_is(room: &Room, start: &Start) -> Result<CommitId, GitError> {
    Ok(room.project.commit(start, None, &[], "Merge", &Secrets::default())?.commit)
}

#[test]
fn a_commit_that_another_contains_is_dropped() {
    let room = Room::new();
    let old = room.first(&[("a", "1")]);
    let new = room.write(&old, &[("a", "2")]);
    let start = room.start(&[&old, &new, &new]);
    assert_eq!(as_it_is(&room, &start).unwrap(), new);
    assert_eq!(start.parents, [new]);
    assert_eq!(room.start(&[]).parents, [room.project.root()]);
}

#[test]
fn three_commits_merge_cleanly_across_a_rename_and_an_unrelated_history() {
    let room = Room::new();
    let base = room.first(&[("a", &lines("1", "9"))]);
    let candidate = room.write(&base, &[("a", &lines("ours", "9"))]);
    let moved = room.edit(&base, |dir| {
        fs::remove_file(dir.join("a")).unwrap();
        write_files(dir, &[("b", &lines("1", "theirs"))]);
    });
    let unrelated = room.import(|dir| write_files(dir, &[("c", "1")]));

    let merged = as_it_is(&room, &room.start(&[&candidate, &unrelated, &moved])).unwrap();
    assert_eq!(room.paths(&merged), ["b", "c"]);
    assert_eq!(room.show(&merged, "b"), lines("ours", "theirs").trim());
    let parents = room.git(&["log", "-1", "--format=%P", &merged.0]);
    assert_eq!(parents, format!("{candidate} {unrelated} {moved}"));
    room.fsck();
}

#[test]
fn a_text_conflict_must_be_settled_even_after_a_further_merge() {
    let room = Room::new();
    let base = room.first(&[("a", &lines("1", "9")), ("guide", "<<<<<<< HEAD\n")]);
    let [ours, theirs, third] = [("ours", "9"), ("theirs", "9"), ("1", "third")]
        .map(|(first, last)| room.write(&base, &[("a", &lines(first, last))]));
    let start = room.start(&[&ours, &theirs, &third]);
    assert_eq!(start.conflicts, ["a"]);
    assert_eq!(start, room.start(&[&ours, &theirs, &third]));
    assert!(matches!(as_it_is(&room, &start), Err(GitError::Rejected(_))));

    let left = room.rejection(&start, |dir| {
        let marked = "<<<<<<< earlier work\nours\n=======\ntheirs\n>>>>>>> incoming work";
        assert_eq!(fs::read_to_string(dir.join("a")).unwrap(), lines(marked, "third"));
        fs::rename(dir.join("a"), dir.join("moved")).unwrap();
    });
    assert!(left.starts_with("`moved` still has conflict markers"), "{left}");

    let settled = room.build(&start, |dir| write_files(dir, &[("a", "both")])).unwrap().commit;
    assert_eq!(room.git(&["log", "-1", "--format=%P", &settled.0]).split(' ').count(), 3);
    room.fsck();
}

#[test]
fn conflicts_that_take_no_markers_lose_neither_side() {
    let room = Room::new();
    let base = room.first(&[("gone", "old"), ("logo", "\0old"), ("renamed", &lines("1", "9"))]);
    let ours = room.edit(&base, |dir| {
        write_files(dir, &[("gone", "edited"), ("logo", "\0ours"), ("docs", "file")]);
        write_files(dir, &[("film", POINTER), ("added", "ours\n")]);
        fs::rename(dir.join("renamed"), dir.join("left")).unwrap();
        symlink("ours", dir.join("link")).unwrap();
    });
    let their_film = POINTER.replace("4d7a", "5e8b");
    let theirs = room.edit(&base, |dir| {
        write_files(dir, &[("logo", "\0theirs"), ("docs/page", "folder")]);
        write_files(dir, &[("film", &their_film), ("added", "theirs\n")]);
        fs::remove_file(dir.join("gone")).unwrap();
        fs::rename(dir.join("renamed"), dir.join("right")).unwrap();
        symlink("theirs", dir.join("link")).unwrap();
    });
    let start = room.start(&[&ours, &theirs]);
    assert_eq!(
        start.conflicts.join(" "),
        "added docs docs~conflict film film~conflict gone left link link~conflict logo \
         logo~conflict right"
    );

    let left = room.rejection(&start, |dir| {
        let found = contents(dir);
        let paths = "gone logo logo~conflict docs/page docs~conflict link link~conflict";
        let texts: Vec<_> = paths.split(' ').map(|path| &found[Path::new(path)].1[..]).collect();
        assert_eq!(texts.join(&b' '), b"edited \0ours \0theirs folder file ours theirs");
        write_files(dir, &[("added", "both\n")]);
    });
    assert!(left.contains("~conflict` is one side of a merge conflict"), "{left}");

    let settled = room.build(&start, |dir| {
        write_files(dir, &[("added", "both\n")]);
        for (side, place) in [("film", "film"), ("link", "link"), ("logo", "logo"), ("docs", "d")] {
            fs::rename(dir.join(format!("{side}~conflict")), dir.join(place)).unwrap();
        }
    });
    assert_eq!(room.show(&settled.unwrap().commit, "film"), their_film.trim());
    room.fsck();
}

#[test]
fn where_the_builder_cannot_edit_the_later_commit_decides() {
    let room = Room::new();
    let [earlier, later] = ['1', '2'].map(|digit| {
        room.import(|dir| {
            add_submodule(dir, digit);
            let skill = if digit == '1' { ".agents/skills" } else { ".agents/skills/a" };
            write_files(dir, &[(".codex/config.toml", &digit.to_string()), (skill, "")]);
        })
    });
    let start = room.start(&[&earlier, &later]);
    assert!(start.conflicts.ends_with(&[".codex/config.toml".into(), "vendor/lib".into()]));
    let merged = room.build(&start, |_| {}).unwrap().commit;
    assert_eq!(room.git(&["diff", "--raw", &later.0, &merged.0]), "");
}
