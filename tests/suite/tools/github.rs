//! Pull requests, against the loopback stand-in.

use axum::http::Method;
use pactroom::tools::github::{
    GitHubError, GitHubSettings, Opened, PullRequest, defused, open_or_update,
};

use crate::support::github::{Fault, GitHub, REPO, TOKEN};

fn pull(body: &str) -> PullRequest {
    let [head, base, title, body] = ["pact/T1", "main", "T1: Waitlist", body].map(String::from);
    PullRequest { head, base, title, body }
}

async fn publish(github: &GitHub, pull: PullRequest) -> Result<Opened, GitHubError> {
    open_or_update(&github.settings(), TOKEN, &pull).await
}

async fn failing_with(fault: Fault) -> GitHubError {
    let github = GitHub::start().await;
    github.fail(fault);
    let error = publish(&github, pull("v1")).await.unwrap_err();
    github.recover();
    assert!(publish(&github, pull("v1")).await.unwrap().created);
    error
}

#[tokio::test]
async fn opens_then_updates_and_opens_anew_once_that_is_closed() {
    let github = GitHub::start().await;
    github.open("someone-else", "main");
    let url = format!("https://github.invalid/{REPO}/pull/2");
    let first = publish(&github, pull("v1")).await.unwrap();
    assert_eq!(first, Opened { number: 2, url, created: true });
    assert_eq!(publish(&github, pull("v2")).await.unwrap(), Opened { created: false, ..first });

    github.close(2);
    let next = publish(&github, pull("v3")).await.unwrap();
    assert_eq!((next.number, next.created), (3, true));
    let bodies: Vec<_> = github.pulls().into_iter().map(|pull| pull.body).collect();
    assert_eq!(bodies, ["", "v2", "v3"]);
}

#[tokio::test]
async fn keeps_a_base_that_people_chose_and_prefers_our_own() {
    let github = GitHub::start().await;
    github.open("pact/T1", "release");
    assert_eq!(publish(&github, pull("v1")).await.unwrap().number, 1);
    assert_eq!(github.pulls()[0].base, "release");

    github.open("pact/T1", "main");
    github.open("pact/T1", "staging");
    assert_eq!(publish(&github, pull("v1")).await.unwrap().number, 2);
}

#[tokio::test]
async fn a_request_from_before_a_crash_makes_no_second_pull_request() {
    let github = GitHub::start().await;
    let arrival = github.hold(Method::POST);
    let late = tokio::select! {
        _ = publish(&github, pull("v1")) => panic!("the request was not held"),
        held = arrival => held,
    };
    assert_eq!(github.pulls(), []);

    // It lands at the worst moment: after the next attempt has looked and found none.
    let arrival = github.hold(Method::POST);
    let (opened, ()) = tokio::join!(publish(&github, pull("v2")), async {
        let second = arrival.await;
        late.release();
        second.release();
    });
    assert_eq!(opened.map(|opened| (opened.number, opened.created)).unwrap(), (1, false));
    assert_eq!(github.pulls().into_iter().map(|pull| pull.body).collect::<Vec<_>>(), ["v2"]);
}

#[tokio::test]
async fn tells_what_the_operator_must_mend() {
    assert!(matches!(failing_with(Fault::RevokedToken).await, GitHubError::BadToken));
    assert!(matches!(failing_with(Fault::ReadOnlyToken).await, GitHubError::Forbidden { .. }));
    assert!(matches!(failing_with(Fault::Renamed).await, GitHubError::Moved { .. }));

    let github = GitHub::start().await;
    for token in ["another-token", "two\nlines"] {
        let error = open_or_update(&github.settings(), token, &pull("")).await.unwrap_err();
        assert!(matches!(error, GitHubError::BadToken), "{error}");
    }
    let other = GitHubSettings::new("acme/other", Some(&github.api_url)).unwrap();
    let error = open_or_update(&other, TOKEN, &pull("")).await.unwrap_err();
    assert!(matches!(error, GitHubError::UnknownRepo { repo } if repo == "acme/other"));

    let error =
        publish(&github, PullRequest { head: "main".into(), ..pull("") }).await.unwrap_err();
    assert!(matches!(error, GitHubError::Refused(said) if said.contains("No commits between")));
}

#[tokio::test]
async fn tells_when_to_try_again() {
    let wait = async |fault| match failing_with(fault).await {
        GitHubError::RateLimited { retry_after } => retry_after.as_secs(),
        other => panic!("{other}"),
    };
    assert!((600..=900).contains(&wait(Fault::PrimaryLimit { resets_in: 900 }).await));
    assert_eq!(wait(Fault::PrimaryLimit { resets_in: -5 }).await, 1);
    assert_eq!(wait(Fault::SecondaryLimit { retry_after: Some(7) }).await, 7);
    assert_eq!(wait(Fault::SecondaryLimit { retry_after: None }).await, 60);
    assert!(matches!(failing_with(Fault::Outage).await, GitHubError::Outage(_)));
}

#[test]
fn settings_are_checked_and_name_the_host_that_may_have_the_token() {
    let parse = |text: &str| toml::from_str::<GitHubSettings>(text);
    let with_api = |url: &str| parse(&format!("repo = 'a/b'\napi_url = '{url}'"));
    assert_eq!(parse("repo = 'a/b.js'").unwrap().git_host(), "github.com");
    assert_eq!(with_api("https://api.acme.ghe.com").unwrap().git_host(), "acme.ghe.com");
    assert_eq!(with_api("https://api.test:8443/api/v3").unwrap().git_host(), "api.test:8443");

    for repo in ["a", "a/b/c", "a/..", "a/b.git", "a/b?c", "https://github.com/a/b"] {
        assert!(parse(&format!("repo = '{repo}'")).unwrap_err().message().contains("owner/name"));
    }
    for url in ["http://git.test/api/v3", "https://me:word@git.test", "git.test"] {
        assert!(with_api(url).unwrap_err().message().contains("https://HOST/api/v3"));
    }
    assert!(parse("repo = 'a/b'\ntoken = 'x'").unwrap_err().message().contains("unknown field"));
}

#[test]
fn no_request_to_skip_checks_survives_being_put_on_one_line() {
    for request in ["[skip ci]", "[ci skip]", "[no ci]", "[skip actions]", "[actions skip]"] {
        for space in [" ", "\n", "\t", "\u{a0}"] {
            let words = defused(&request.replace(' ', space), '_');
            let line = words.split_whitespace().collect::<Vec<_>>().join(" ");
            assert_eq!(line, request.replace('[', "[_"));
        }
    }
    assert_eq!(defused("[note] [city]", '_'), "[note] [city]");
}
