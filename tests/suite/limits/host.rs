//! The disk, the sandbox's share of the host, and a file given to `verify`.

use std::fs::File;

use super::{assert_has, capped, capped_without_root};
use crate::e2e::hardening::disk::Cramped;
use crate::e2e::hardening::hogs::sandboxed;
use crate::support::office::{BINARY, Office};

#[test]
#[ignore = "needs tests/run"]
fn the_disks_reserve() {
    capped(async {
        let office = Office::new().await;
        let bot = Cramped::serve(&office).await;

        bot.fill((64 << 20) - 1);
        office.pact(office.lead, "start Greet visitors");
        assert!(office.next("is paused").await.contains("disk is full"));

        // The job and the database need a little themselves.
        bot.free();
        bot.fill(66 << 20);
        office.pact(office.lead, "retry T1");
        office.next("Brief v1").await;
    });
}

#[test]
#[ignore = "needs tests/run"]
fn a_tests_processes() {
    capped_without_root(async {
        let said = sandboxed(
            "(for n in $(seq 1025); do sleep 600 & echo $n >started; done) 2>/dev/null
             read started <started; echo $started",
        );
        let started: u32 = said.await.trim().parse().unwrap();
        // The shells and bubblewrap's own processes count too.
        assert!((1019..1024).contains(&started), "{started}");
    });
}

#[test]
#[ignore = "needs tests/run"]
fn a_tests_files_in_memory() {
    capped(async {
        let said = sandboxed(
            "for dir in /tmp /dev/shm; do
                 size=$(($(stat -f -c '%b * %S' $dir)))
                 /usr/bin/fallocate -l $((size + 1)) $dir/file 2>/dev/null || echo $((size >> 20))
             done",
        );
        assert_eq!(said.await, "1024\n256\n");
    });
}

#[test]
fn a_file_given_to_verify() {
    capped(async {
        let dir = tempfile::tempdir().unwrap();
        File::create(dir.path().join("receipt.json")).unwrap().set_len((512 << 20) + 1).unwrap();

        let mut verify = std::process::Command::new(BINARY);
        let output = verify.env_clear().arg("verify").arg(dir.path()).output().unwrap();

        assert_eq!(output.status.code(), Some(1));
        assert_has(&String::from_utf8_lossy(&output.stderr), "receipt.json is larger than 512 MiB");
    });
}
