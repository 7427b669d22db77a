//! Discord's REST API answers, but its gateway does not.

use std::time::Duration;

use tokio::net::UnixDatagram;

use super::{assert_has, office, said};

const UNREACHABLE: &str = "gateway cannot be reached";

#[tokio::test]
#[ignore = "needs tests/run"]
async fn doctor_fails_and_spends_no_sign_in() {
    let office = office().await;
    assert_has(&said(&office.run(&["doctor"]).await, 0), &["gateway"]);
    assert!(office.discord.look(|world| world.identifies().is_empty()));
    office.discord.refuse_connections(Duration::from_hours(1));
    assert_has(&said(&office.run(&["doctor"]).await, 1), &[UNREACHABLE, "HTTPS_PROXY"]);
}

#[tokio::test]
#[ignore = "needs tests/run"]
async fn serve_reports_it_to_the_log_and_systemd_until_it_connects() {
    let (mut office, socket_dir) = (office().await, tempfile::tempdir().unwrap());
    let systemd = UnixDatagram::bind(socket_dir.path().join("notify")).unwrap();
    office.set_env("NOTIFY_SOCKET", socket_dir.path().join("notify").display());
    let receive_status = async || {
        let mut status = Vec::with_capacity(4096);
        let received = tokio::time::timeout(Duration::from_secs(60), systemd.recv_buf(&mut status));
        received.await.unwrap().unwrap();
        String::from_utf8(status).unwrap()
    };
    office.discord.refuse_connections(Duration::from_hours(1));
    let bot = office.launch();
    assert_has(&receive_status().await, &["READY=1", "not connected to Discord"]);
    assert_eq!(bot.log().matches(UNREACHABLE).count(), 1);
    office.discord.refuse_connections(Duration::ZERO);
    while !receive_status().await.contains("workshop") {}

    office.discord.refuse_connections(Duration::from_hours(1));
    office.discord.drop_connection();
    let is_logged_again = || (bot.log().matches(UNREACHABLE).count() == 2).then_some(());
    crate::support::office::eventually("a second report", is_logged_again).await;
}
