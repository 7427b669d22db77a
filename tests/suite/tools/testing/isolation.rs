use std::fs::{self, File};
use std::net::TcpListener;
use std::path::Path;
use std::time::Duration;

use pactroom::tools::process::Leash;
use pactroom::tools::sandbox::{Network, Sandbox, SandboxError, Script};
use pactroom::tools::testing::TestError;
use pactroom::tools::toolchains::Toolchains;
use tempfile::TempDir;

use super::{Bench, assert_complete, assert_incomplete, write};

/// Leaves a grandchild in its own session, deaf to SIGTERM, that holds a lock while it lives.
const LEAVES_A_DAEMON: &str = r#"mkfifo up
setsid flock lock sh -c 'trap "" TERM; echo > up; exec sleep 600' > /dev/null 2>&1 &
read _ < up; echo started
"#;

async fn assert_daemon_ends(workspace: &Path) {
    let lock = File::open(workspace.join("lock")).unwrap();
    let freed = tokio::task::spawn_blocking(move || lock.lock());
    let freed = tokio::time::timeout(Duration::from_secs(60), freed).await;
    freed.expect("the grandchild is still alive").unwrap().unwrap();
}

#[tokio::test]
#[ignore = "needs tests/run"]
async fn a_project_test_sees_only_its_own_files_variables_and_loopback() {
    let tests = r#"
import glob, os, socket, unittest
from pathlib import Path
class T(unittest.TestCase):
    def test_files(self):
        self.assertEqual(len(os.listdir("..")), 2, "its workspace and its home")
        self.assertFalse(Path("../key").exists())
        self.assertFalse(os.access("/usr", os.W_OK))
        Path("written").touch()
        (Path.home() / "written").touch()
    def test_variables(self):
        everyones = b"".join(Path(file).read_bytes() for file in glob.glob("/proc/*/environ"))
        self.assertIn(b"GIVEN=yes", everyones)
        self.assertNotIn(b"CARGO_MANIFEST_DIR", everyones)
    def test_loopback(self):
        address = ("127.0.0.1", int(Path("port").read_text()))
        self.assertRaises(ConnectionRefusedError, socket.create_connection, address)
        with socket.create_server(address): socket.create_connection(address).close()
"#;
    assert!(std::env::var_os("CARGO_MANIFEST_DIR").is_some(), "cargo sets this canary");
    let ours = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = ours.local_addr().unwrap().port().to_string();
    let bench = Bench::confined("env.GIVEN = 'yes'");
    write(bench.state.path(), &[("key", "canary")]);
    assert_complete(
        &bench.test(&[("test_a.py", tests), ("port", &port)]).await,
        &[
            "test_a.T.test_files Passed",
            "test_a.T.test_loopback Passed",
            "test_a.T.test_variables Passed",
        ],
    );
}

#[tokio::test]
#[ignore = "needs tests/run"]
async fn setup_cannot_read_the_state_directory() {
    let bench = Bench::confined("setup = 'test ! -e ../../../key'");
    write(bench.state.path(), &[("key", "canary")]);
    bench.prepare(&[]).await.unwrap();
}

#[tokio::test]
#[ignore = "needs tests/run"]
async fn the_proof_fails_for_a_readable_or_missing_canary() {
    let (tools, leash) = (TempDir::new().unwrap(), Leash::default());
    write(tools.path(), &[("state/key", "canary"), ("compiler", "")]);
    let (state, key) = (tools.path().join("state"), [tools.path().join("state/key")]);
    let toolchains = Toolchains { read: vec![tools.path().into()], ..Toolchains::default() };
    let hiding = Sandbox::new(std::slice::from_ref(&state));
    let prove = async |sandbox: &Sandbox, canaries: &[_]| {
        sandbox.prove(canaries, &state, &toolchains, &leash).await
    };

    prove(&hiding, &key).await.unwrap();
    assert_eq!(fs::read_dir(&state).unwrap().count(), 1);
    assert!(matches!(prove(&Sandbox::new(&[]), &key).await, Err(SandboxError::Leak(_))));
    let beside = prove(&hiding, &[tools.path().join("compiler")]).await;
    assert!(matches!(beside, Err(SandboxError::Leak(_))));
    assert!(matches!(prove(&hiding, &[state.join("absent")]).await, Err(SandboxError::Io { .. })));

    let under_usr = ["/usr/include/stdio.h".into()];
    assert!(matches!(prove(&hiding, &under_usr).await, Err(SandboxError::Leak(_))));
    prove(&Sandbox::new(&["/usr/include".into()]), &under_usr).await.unwrap();
}

#[tokio::test]
#[ignore = "needs tests/run"]
async fn a_fault_of_bubblewrap_is_not_blamed_on_the_tests() {
    let bench = Bench::confined("");
    let job = bench.job(&[], &[]).await;
    fs::remove_dir(&job.workspace).unwrap();
    let error = bench.run(&job).await.unwrap_err();
    assert!(matches!(error, TestError::Sandbox(SandboxError::Broken(_))));
    assert!(error.to_string().contains("apt install bubblewrap"));
}

#[tokio::test]
#[ignore = "needs tests/run"]
async fn no_process_survives_an_exit_or_a_stop() {
    for stops in [false, true] {
        let (dir, leash) = (TempDir::new().unwrap(), Leash::default());
        let script = Script {
            text: &format!("{LEAVES_A_DAEMON}{}", if stops { "sleep 600" } else { "" }),
            args: &[],
            workspace: dir.path(),
            home: dir.path(),
            toolchains: &Toolchains::default(),
            network: Network::Private,
            deadline: Duration::from_secs(600),
        };
        let once_started = |_: &[u8]| {
            if stops {
                leash.stop.cancel();
            }
        };
        match Sandbox::new(&[]).run(script, &leash, once_started).await {
            Ok(finished) => assert!(!stops && finished.succeeded()),
            Err(error) => assert!(stops && matches!(error, SandboxError::Stopped)),
        }
        assert_daemon_ends(dir.path()).await;
    }
}

#[tokio::test]
#[ignore = "needs tests/run"]
async fn no_process_survives_the_deadline() {
    let bench = Bench::confined("command = 'sh hang'\nreport = 'out.xml'\ntimeout = '3s'");
    let job = bench.job(&[("hang", &format!("{LEAVES_A_DAEMON}sleep 600"))], &[]).await;
    let run = bench.run(&job).await.unwrap();
    assert_incomplete(&run, "deadline of 3s");
    assert_eq!(run.log, "started\n");
    assert_daemon_ends(&job.workspace).await;
}
