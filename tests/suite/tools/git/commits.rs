//! From a workspace to a commit.

use std::os::unix::net::UnixListener;

use rustix::fs::{CWD, Mode, mkfifoat};

use super::*;

#[test]
fn everything_untouched_survives_a_commit() {
    let room = Room::new();
    let base = room.import(every_kind);
    assert_eq!(room.edit(&base, |_| {}), base);

    let commit = room.edit(&base, |dir| {
        write_files(dir, &[("new.sh", "#!/bin/sh\n"), ("src/deep/lib.py", "three\n")]);
        make_executable(&dir.join("new.sh"));
        make_executable(&dir.join("run.bat"));
        fs::remove_file(dir.join("logo.png")).unwrap();
        fs::write(dir.join("src").join(latin1_name()), "new").unwrap();
    });
    assert_eq!(
        room.git(&["diff", "--name-status", &base.0, &commit.0]),
        "D\tlogo.png\nA\tnew.sh\nM\trun.bat\n\
         A\t\"src/caf\\351.txt\"\nM\tsrc/deep/lib.py"
    );
    assert!(room.git(&["ls-tree", &commit.0, "new.sh"]).starts_with("100755"));
    let header = room.git(&["log", "-1", "--format=%P %an %s", &commit.0]);
    assert_eq!(header, format!("{base} PactRoom Build"));
    room.fsck();
}

#[test]
fn ignores_what_git_ignores() {
    let rules = "*.log\n!keep.log\n/top\nbuild/\n!build/inner\ndocs/**/*.tmp\n\\#hash\nspace \r\n\
                 {a,b}.txt\n{{name}}/\n[unclosed\n[[:digit:]].num\n[^x]y\n";
    let new = "a.log keep.log top sub/top sub/a.log sub/own sub/build build/inner build/more \
               docs/a/b.tmp docs/c.txt #hash space a.txt {a,b}.txt {{name}}/x name/x [unclosed \
               1.num a.num xy zy";
    let edit = |dir: &Path| {
        write_files(dir, &[(".gitignore", rules), ("sub/.gitignore", "/own\n!a.log\n")]);
        new.split(' ').for_each(|path| write_files(dir, &[(path, path)]));
    };
    let room = Room::new();
    let ours = room.edit(&room.project.root(), edit);

    let checkout = room.empty_folder();
    edit(&checkout);
    git(&checkout, &["init"]);
    git(&checkout, &["add", "--all"]);
    assert_eq!(room.paths(&ours), git(&checkout, &["ls-files"]).lines().collect::<Vec<_>>());
}

#[test]
fn lists_what_it_leaves_out_and_keeps_what_is_tracked() {
    let room = Room::new();
    let tracked =
        [(".gitignore", "dist/\n*.log\n!wanted.pyc\n"), ("dist/old", "1"), ("a.log", "1")];
    let base = room.import(|dir| write_files(dir, &tracked));
    let built = room.build(&room.start(&[&base]), |dir| {
        let paths = "dist/old dist/new dist/sub/a dist/sub/b a.log b.log src/__pycache__/a.pyc \
                     node_modules/a/index.js target/CACHEDIR.TAG env/pyvenv.cfg wanted.pyc \
                     src/target/mod.rs";
        paths.split(' ').for_each(|path| write_files(dir, &[(path, "2")]));
    });
    let Committed { commit, ignored } = built.unwrap();
    let kept = [".gitignore", "a.log", "dist/old", "src/target/mod.rs", "wanted.pyc"];
    assert_eq!(room.paths(&commit), kept);
    assert_eq!([room.show(&commit, "a.log"), room.show(&commit, "dist/old")], ["2", "2"]);
    assert_eq!(ignored.join(" "), "b.log dist/new dist/sub/ env/ node_modules/");

    let many = |dir: &Path| (0..60).for_each(|n| write_files(dir, &[(&format!("{n}.log"), "")]));
    let ignored = room.build(&room.start(&[&base]), many).unwrap().ignored;
    assert_eq!((ignored.len(), ignored[50].as_str()), (51, "and 10 more"));
}

#[test]
fn leaves_out_what_setup_placed_without_a_word() {
    let room = Room::new();
    let start = room.start(&[&room.first(&[("deps/ours", "1")])]);
    let workspace = room.empty_folder();
    write_files(&workspace, &[("deps/ours", "2"), ("deps/theirs/a", "1"), ("lock", "1")]);
    let leave_out = ["deps", "lock"].map(PathBuf::from);
    let built = room.project.commit(&start, Some(&workspace), &leave_out, "B", &Secrets::default());
    let Committed { commit, ignored } = built.unwrap();
    assert_eq!((room.paths(&commit), ignored), (vec!["deps/ours".to_owned()], vec![]));
    assert_eq!(room.show(&commit, "deps/ours"), "2");
}

#[test]
fn follows_no_link_and_opens_no_pipe() {
    let room = Room::new();
    let outside = room.empty_folder();
    write_files(&outside, &[("key", SECRET), ("rules", "*")]);
    let built = room.build(&room.start(&[&room.first(&[("src/key", "1")])]), |dir| {
        fs::remove_dir_all(dir.join("src")).unwrap();
        symlink(&outside, dir.join("src")).unwrap();
        symlink(outside.join("rules"), dir.join(".gitignore")).unwrap();
        write_files(dir, &[(".git/config", ""), ("sub/.git", ""), ("sub/a", ""), (".aws", "")]);
        fs::create_dir(dir.join(".agents")).unwrap();
        mkfifoat(CWD, dir.join("sub/.gitignore"), Mode::RWXU).unwrap();
        UnixListener::bind(dir.join("socket")).unwrap();
    });
    let Committed { commit, ignored } = built.unwrap();
    assert_eq!(room.paths(&commit), [".gitignore", "src", "sub/a"]);
    assert_eq!(room.show(&commit, "src"), outside.to_str().unwrap());
    assert_eq!(ignored, ["socket", "sub/.gitignore"]);
}

#[test]
fn a_submodule_or_an_lfs_pointer_cannot_be_edited() {
    let room = Room::new();
    let start = room.start(&[&room.import(every_kind)]);
    let filled = room.rejection(&start, |dir| write_files(dir, &[("vendor/lib/a", "1")]));
    assert!(filled.starts_with("`vendor/lib` is a submodule"), "{filled}");
    let removed = room.rejection(&start, |dir| fs::remove_dir_all(dir.join("vendor")).unwrap());
    assert_eq!(removed, filled);
    let edited = room.rejection(&start, |dir| write_files(dir, &[("film.mp4", "frames")]));
    assert!(edited.starts_with("`film.mp4` is kept in Git LFS"), "{edited}");
}

#[test]
fn a_secret_reaches_neither_the_repository_nor_the_sentence() {
    let room = Room::new();
    let start = room.start(&[]);
    let objects = room.git(&["count-objects"]);
    let in_file = room.rejection(&start, |dir| write_files(dir, &[("a/.env", SECRET)]));
    assert!(in_file.starts_with("`a/.env` contains"), "{in_file}");
    let in_link = room.rejection(&start, |dir| symlink(SECRET, dir.join("link")).unwrap());
    assert!(in_link.starts_with("`link` contains"), "{in_link}");
    let in_name = room.rejection(&start, |dir| write_files(dir, &[(SECRET, "1")]));
    assert!(in_name.starts_with("`[redacted]` has a secret"), "{in_name}");
    assert_eq!(room.git(&["count-objects"]), objects);
}

#[test]
fn a_large_file_may_stay_or_move_but_not_arrive_or_change() {
    let room = Room::new();
    let sized = |path: PathBuf, size| fs::File::create(path).unwrap().set_len(size).unwrap();
    let start = room.start(&[&room.import(|dir| sized(dir.join("old"), (20 << 20) + 1))]);
    let moved = room.build(&start, |dir| fs::rename(dir.join("old"), dir.join("moved")).unwrap());
    assert_eq!(room.paths(&moved.unwrap().commit), ["moved"]);
    for name in ["old", "new"] {
        let sentence = room.rejection(&start, |dir| sized(dir.join(name), 1 << 40));
        assert!(sentence.starts_with(&format!("`{name}` is larger than 20 MiB")), "{sentence}");
    }
}

#[test]
fn a_reserved_name_is_turned_down() {
    let room = Room::new();
    let start = room.start(&[]);
    let reserved = room.rejection(&start, |dir| write_files(dir, &[("git~1/config", "")]));
    assert!(reserved.starts_with("`git~1/config` has a name that git reserves"), "{reserved}");
}

#[test]
fn a_workspaces_hooks_filters_and_settings_have_no_effect() {
    let room = Room::new();
    let ran = room.empty_folder().join("ran");
    let commit = room.edit(&room.project.root(), |dir| {
        git(dir, &["init"]);
        let script = format!("#!/bin/sh\ntouch {}\n", ran.display());
        for hook in ["pre-commit", "post-commit", "reference-transaction"] {
            write_files(dir, &[(&format!(".git/hooks/{hook}"), &script)]);
            make_executable(&dir.join(".git/hooks").join(hook));
        }
        for key in ["core.fsmonitor", "filter.own.clean", "filter.own.smudge"] {
            git(dir, &["config", key, &format!("touch {}", ran.display())]);
        }
        let rules = [(".gitattributes", "* filter=own eol=lf text"), (".git/info/exclude", "a")];
        write_files(dir, &[rules[0], rules[1], ("a", "as\r\nwritten")]);
    });

    assert_eq!(fs::read(room.export(&commit).join("a")).unwrap(), b"as\r\nwritten");
    assert!(!ran.exists());
}
