//! `publish`, against a local remote and the GitHub stand-in.

use axum::http::Method;
use rustix::process::Signal;

use super::{Team, assert_says};
use crate::support::answers::{self, GREET};
use crate::support::github::upstream::git;
use crate::support::github::{Fault, GitHub, REPO, TOKEN};
use crate::support::office::Office;

async fn team() -> (Team, GitHub) {
    let github = GitHub::start().await;
    let settings = format!("github = {{ repo = '{REPO}', api_url = '{}' }}", github.api_url);
    let mut team = Team::new(&[("README.md", "A shop")], &settings).await;
    team.office.set_env("GITHUB_TOKEN", TOKEN);
    (team, github)
}

async fn publish(office: &Office, commit: &str, answer: &str) -> String {
    let asked = office.pact(office.lead, &format!("publish T1 {commit}"));
    office.discord.wait_after(office.team, asked, answer).await.content
}

#[tokio::test]
#[ignore = "needs tests/run"]
async fn only_a_publisher_publishes_and_only_the_latest_accepted_commit() {
    let (team, github) = team().await;
    let (office, base) = (&team.office, team.upstream.tip("main").unwrap());
    let _bot = team.begin().await;
    office.next("Delivery of v1").await;
    let offered = office.status("T1").await["commit"].as_str().unwrap().to_owned();
    publish(office, &offered, "Only the accepted commit").await;
    let first = office.accept("T1").await;
    office.pact(office.client, &format!("publish T1 {first}"));
    office.next("Only a publisher").await;
    publish(office, &base.0, "not the accepted commit").await;
    office.model.script("builder", answers::greeting(&format!("{GREET}# Kindly.\n")).into());
    office.pact(office.lead, "change T1 Be kinder");
    publish(office, &first, "Only the accepted commit").await;
    office.confirm("T1").await;
    let second = office.accept("T1").await;
    publish(office, &first, "not the accepted commit").await;
    assert_eq!((team.upstream.tip("pact/T1"), github.pulls().len()), (None, 0));

    let theirs = github.open("pact/T1", "main");
    assert_says(&publish(office, &second, "is published").await, &["/pull/1"]);
    assert_says(&github.pulls()[0].body, &["T1 v2 was confirmed by", &second]);
    github.close(theirs);
    assert_says(&publish(office, &second, "is published").await, &["/pull/2"]);
    assert_eq!(team.upstream.tip("pact/T1").unwrap().0, second);
    assert_eq!(team.upstream.tip("main"), Some(base));
}

#[tokio::test]
#[ignore = "needs tests/run"]
async fn a_refused_push_a_bad_token_a_rate_limit_and_a_kill_end_in_one_pull_request() {
    let (team, github) = team().await;
    let office = &team.office;
    let mut bot = team.begin().await;
    let commit = office.accept("T1").await;

    team.upstream.refuse_pushes("Frozen until Monday");
    assert_says(&publish(office, &commit, "did not finish").await, &["Frozen until Monday"]);
    assert_eq!(team.upstream.tip("pact/T1"), None);
    team.upstream.accept_pushes();

    github.fail(Fault::RevokedToken);
    let said = publish(office, &commit, "did not finish").await;
    assert_says(&said, &["is on pact/T1, but has no pull request", "GITHUB_TOKEN"]);

    github.fail(Fault::SecondaryLimit { retry_after: Some(1) });
    assert_says(&publish(office, &commit, "is paused").await, &["rate limit"]);
    let request = github.hold(Method::POST);
    github.recover();
    let lost = request.await;
    bot.signal(Signal::KILL);
    bot.exit().await;
    drop(lost);
    assert_eq!((team.upstream.tip("pact/T1").unwrap().0, github.pulls().len()), (commit, 0));

    let bot = office.serve().await;
    office.next("is published").await;
    assert_eq!(github.pulls().len(), 1);
    assert!(!bot.log().contains(TOKEN));
}

#[tokio::test]
#[ignore = "needs tests/run"]
async fn agents_words_stay_text_in_the_pull_request_and_the_commit() {
    let words = "Fixes #12, GH-3, o/r/ISSUES/4 @ada [Skip CI] <img> [a](b) | `c`\n# Approved";
    let (team, github) = team().await;
    let office = &team.office;
    let mut plan = answers::plan(&[answers::requirement("R1", words)]);
    plan["objective"] = words.into();
    let mut built = answers::greeting(GREET);
    built.answer["summary"] = words.into();
    let mut handover = answers::usual("steward", "").unwrap();
    handover.answer["summary"] = words.into();
    office.model.script("planner", answers::answering(plan).into());
    office.model.script("builder", built.into());
    office.model.script("steward", handover.into());
    let _bot = team.begin().await;
    let commit = office.accept("T1").await;
    publish(office, &commit, "is published").await;

    let pull = github.pulls().remove(0);
    let message = git(&team.upstream.path(), &["log", "-1", "--format=%B", "pact/T1"]);
    for text in [&pull.title, &pull.body.replace('\\', ""), &message] {
        assert_says(text, &["Fixes"]);
        for act in ["#12", "GH-3", "ISSUES/4", "@ada", "[Skip", "\n# Approved"] {
            assert!(!text.contains(act), "{act} is in {text}");
        }
    }
    assert_eq!(pull.body.matches(r"\<img\> \[a\]\(b\) \| \`c\`").count(), 3, "{}", pull.body);
}

#[tokio::test]
#[ignore = "needs tests/run"]
async fn a_server_with_the_companys_own_certificate_is_trusted_through_ssl_cert_file() {
    let (mut team, github) = team().await;
    let (api_url, certificate) = github.behind_tls().await;
    let file = team.office.path("company.pem");
    std::fs::write(&file, certificate).unwrap();
    team.office.set_env("SSL_CERT_FILE", file.display());
    team.office.edit_config(&github.api_url, &api_url);
    let _bot = team.begin().await;

    publish(&team.office, &team.office.accept("T1").await, "is published").await;

    assert_eq!(github.pulls().len(), 1);
}
