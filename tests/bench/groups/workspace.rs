//! A builder's workspace for a large repository, beside `git checkout` of the same commit.
//!
//! This calls the library, since nothing outside the binary can see when a workspace is ready.

use std::fmt::Write;
use std::fs::{self, File};
use std::path::Path;
use std::process::Command;
use std::time::Instant;

use pactroom::kernel::ids::CommitId;
use pactroom::tools::git::Project;
use walkdir::WalkDir;

use crate::Bench;
use crate::samples::medians;
use crate::support::github::upstream::git;
use crate::table::{Row, Target};

const FILES: usize = 20_000;

enum Side {
    Git,
    PactRoom,
}

pub async fn run(bench: &Bench) {
    let dir = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    let repository = dir.path().join("project.git");
    let project = Project::open(&repository).unwrap();
    let commit = import(&repository);

    // Workspaces stay until the end, because ext4 is slow to use inodes that were just freed.
    let mut workspaces = (1..).map(|number| dir.path().join(format!("workspace-{number}")));
    let time = async |side: &Side| {
        let workspace = workspaces.next().unwrap();
        fs::create_dir(&workspace).unwrap();
        rustix::fs::syncfs(File::open(&workspace).unwrap()).unwrap();
        let began = Instant::now();
        match side {
            Side::Git => {
                let work_tree = format!("--work-tree={}", workspace.display());
                git(&repository, &[&work_tree, "checkout", "--quiet", "--force", &commit.0]);
                fs::remove_file(repository.join("index")).unwrap();
            }
            Side::PactRoom => {
                let start = project.combine(std::slice::from_ref(&commit)).unwrap();
                project.checkout(&start, &workspace).unwrap();
            }
        }
        let took = began.elapsed();
        let entries = WalkDir::new(workspace).into_iter().flatten();
        assert_eq!(entries.filter(|entry| entry.file_type().is_file()).count(), FILES);
        took
    };
    let [theirs, ours] = medians(5, &[Side::Git, Side::PactRoom], time).await;
    let row = Row::new("A workspace of 20,000 files", ours).beside("`git checkout`", theirs);
    bench.table.add(row.target(Target::AtMost(1.2)));
}

/// One packed commit, as a fetch leaves it: files of about 2 KB, 25 to a folder.
fn import(repository: &Path) -> CommitId {
    let mut stream =
        "commit refs/heads/large\ncommitter Ada <ada@example.invalid> 0 +0000\ndata 0\n".to_owned();
    for file in 0..FILES {
        let path = format!("part-{}/module-{}/file-{file}.py", file / 500, file / 25);
        let text: String =
            (0..80).map(|line| format!("value_{line} = {file} * {line}\n")).collect();
        writeln!(stream, "M 644 inline {path}\ndata {}\n{text}", text.len()).unwrap();
    }
    let input = repository.with_extension("import");
    fs::write(&input, stream).unwrap();
    let mut import = Command::new("git");
    import.env_clear().env("PATH", std::env::var_os("PATH").unwrap()).current_dir(repository);
    import.args(["fast-import", "--quiet", "--depth=0"]).stdin(File::open(input).unwrap());
    assert!(import.status().unwrap().success());
    CommitId(git(repository, &["rev-parse", "large"]))
}
