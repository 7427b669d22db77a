//! Opens or updates a pull request through GitHub's REST API.

use std::time::Duration;

use jiff::Timestamp;
use reqwest::header::{ACCEPT, HeaderMap};
use reqwest::{Client, Method, RequestBuilder, StatusCode, Url};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::certificates::trust_the_operators;

const PUBLIC_API: &str = "https://api.github.com";
const DEADLINE: Duration = Duration::from_secs(30);
/// What GitHub asks for when a rate limit names no time.
const DEFAULT_WAIT: Duration = Duration::from_secs(60);
/// The longest that GitHub takes. Longer text is cut, and ends in `…`.
const TITLE_CHARS: usize = 256;
pub const BODY_CHARS: usize = 65_536;

/// The `github` table of a room.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(try_from = "Written")]
pub struct GitHubSettings {
    repo: String,
    api_url: Url,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Written {
    repo: String,
    api_url: Option<String>,
}

impl TryFrom<Written> for GitHubSettings {
    type Error = &'static str;

    fn try_from(written: Written) -> Result<Self, Self::Error> {
        Self::new(&written.repo, written.api_url.as_deref())
    }
}

impl GitHubSettings {
    pub fn new(repo: &str, api_url: Option<&str>) -> Result<Self, &'static str> {
        let is_name = |name: &str| {
            name.chars().all(|letter| letter.is_ascii_alphanumeric() || "-_.".contains(letter))
                && !matches!(name, "" | "." | "..")
                && !name.ends_with(".git")
        };
        if !repo.split_once('/').is_some_and(|(owner, name)| is_name(owner) && is_name(name)) {
            return Err("write the GitHub repo as \"owner/name\", with no address and no .git");
        }
        let api_url = Url::parse(api_url.unwrap_or(PUBLIC_API)).ok().filter(|url| {
            let private = url.scheme() == "https" || (url.scheme() == "http" && is_loopback(url));
            private && !url.authority().contains('@') && url.query().or(url.fragment()).is_none()
        });
        let api_url = api_url.ok_or(
            "write api_url as https://HOST/api/v3, with no credentials, or leave it out for \
             github.com",
        )?;
        Ok(Self { repo: repo.to_owned(), api_url })
    }

    /// The host that serves this GitHub's repositories, and so may be given its token.
    pub fn git_host(&self) -> &str {
        let host = self.api_url.authority();
        // Enterprise Server has its API under a path; the others have it on a subdomain.
        host.strip_prefix("api.").filter(|_| self.api_url.path() == "/").unwrap_or(host)
    }
}

fn is_loopback(url: &Url) -> bool {
    matches!(url.host_str(), Some("localhost" | "127.0.0.1" | "[::1]"))
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct PullRequest {
    /// Branch names, both in the settings' repository.
    pub head: String,
    pub base: String,
    pub title: String,
    pub body: String,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Opened {
    pub number: u64,
    pub url: String,
    /// `false` if one was open already.
    pub created: bool,
}

#[derive(Debug, thiserror::Error)]
pub enum GitHubError {
    #[error("GitHub does not accept the token. Put a current one in GITHUB_TOKEN and restart.")]
    BadToken,
    #[error(
        "The token may not open pull requests in {repo}. Give it read and write access to that \
         repository's Pull requests and Contents. GitHub said: {said}"
    )]
    Forbidden { repo: String, said: String },
    #[error(
        "GitHub shows the token no repository {repo}. Check `github.repo`, and that the token \
         has access to that repository."
    )]
    UnknownRepo { repo: String },
    #[error("GitHub says that {repo} has moved. Put its new name in `github.repo`.")]
    Moved { repo: String },
    #[error("GitHub refused the pull request: {0}")]
    Refused(String),
    /// Try again, but no sooner than this.
    #[error("GitHub's rate limit is used up for the next {} seconds", retry_after.as_secs())]
    RateLimited { retry_after: Duration },
    /// Worth trying again later.
    #[error("GitHub cannot be reached: {0}")]
    Outage(String),
}

/// Updates the open pull request from `pull.head`, or opens one if none is open. It can be
/// dropped or repeated at any point: GitHub allows only one per head and base.
pub async fn open_or_update(
    settings: &GitHubSettings,
    token: &str,
    pull: &PullRequest,
) -> Result<Opened, GitHubError> {
    let api = Api::new(settings, token)?;
    let title = pull.title.split_whitespace().collect::<Vec<_>>().join(" ");
    let (title, body) = (cut(&title, TITLE_CHARS), cut(&pull.body, BODY_CHARS));
    let pull = PullRequest { title, body, ..pull.clone() };
    if let Some(updated) = api.update(&pull).await? {
        return Ok(updated);
    }
    match api.send::<Pull>(api.request(Method::POST, "").json(&pull)).await {
        Ok(new) => Ok(Opened { number: new.number, url: new.html_url, created: true }),
        // An earlier attempt got through after all, or a person was quicker.
        Err(GitHubError::Refused(said)) if said.contains("already exists") => {
            api.update(&pull).await?.ok_or(GitHubError::Outage(said))
        }
        Err(error) => Err(error),
    }
}

/// GitHub acts on mentions, on "fixes #12" and on "[skip ci]" wherever they stand, in commit
/// messages too, and whatever is escaped. This breaks each with `gap`.
pub fn defused(words: &str, gap: char) -> String {
    let mut defused = String::with_capacity(words.len());
    let lower = words.to_ascii_lowercase();
    for (at, next) in words.char_indices() {
        let (before, after) = lower.split_at(at);
        let follows = |marks: &[&str]| marks.iter().any(|mark| before.ends_with(mark));
        // Any white space may yet become one space.
        let is_word =
            |it| after.strip_prefix(it).is_some_and(|on| on.starts_with(char::is_whitespace));
        let skips_checks =
            after.starts_with("skip") || ["ci", "no", "actions"].into_iter().any(is_word);
        let acts = (next.is_ascii_digit() && follows(&["#", "gh-", "/issues/", "/pull/"]))
            || (next.is_ascii_alphanumeric() && follows(&["@"]))
            || (skips_checks && follows(&["["]));
        defused.extend(acts.then_some(gap).into_iter().chain([next]));
    }
    defused
}

fn cut(text: &str, most: usize) -> String {
    match text.chars().nth(most) {
        Some(_) => text.chars().take(most - 1).chain(['…']).collect(),
        None => text.to_owned(),
    }
}

#[derive(Deserialize)]
struct Pull {
    number: u64,
    html_url: String,
    base: Base,
}

#[derive(Deserialize)]
struct Base {
    r#ref: String,
}

struct Api<'a> {
    client: Client,
    settings: &'a GitHubSettings,
    token: &'a str,
}

impl<'a> Api<'a> {
    fn new(settings: &'a GitHubSettings, token: &'a str) -> Result<Self, GitHubError> {
        let mut client = Client::builder()
            .user_agent(concat!("pactroom/", env!("CARGO_PKG_VERSION")))
            .redirect(reqwest::redirect::Policy::none())
            .timeout(DEADLINE);
        if is_loopback(&settings.api_url) {
            client = client.no_proxy();
        }
        let client = trust_the_operators(client).map_err(GitHubError::Outage)?;
        Ok(Self { client: client.build()?, settings, token: token.trim() })
    }

    /// `None` if no pull request from that head is open.
    async fn update(&self, pull: &PullRequest) -> Result<Option<Opened>, GitHubError> {
        // Without the owner, GitHub ignores the filter and lists every pull request.
        let owner = self.settings.repo.split('/').next().unwrap_or_default();
        let filter = [("state", "open"), ("head", &format!("{owner}:{}", pull.head))];
        let open: Vec<Pull> = self.send(self.request(Method::GET, "").query(&filter)).await?;
        // One that people have pointed at another base is still ours, and keeps that base.
        let Some(open) = open.iter().min_by_key(|open| open.base.r#ref != pull.base) else {
            return Ok(None);
        };
        let request = self.request(Method::PATCH, &format!("/{}", open.number));
        let text = json!({ "title": pull.title, "body": pull.body });
        let updated: Pull = self.send(request.json(&text)).await?;
        Ok(Some(Opened { number: updated.number, url: updated.html_url, created: false }))
    }

    /// Names no API version. GitHub refuses one that it has retired, but otherwise takes its oldest,
    /// and these few fields are the same in all.
    fn request(&self, method: Method, below_pulls: &str) -> RequestBuilder {
        let api = self.settings.api_url.as_str().trim_end_matches('/');
        self.client
            .request(method, format!("{api}/repos/{}/pulls{below_pulls}", self.settings.repo))
            .bearer_auth(self.token)
            .header(ACCEPT, "application/vnd.github+json")
    }

    async fn send<T: DeserializeOwned>(&self, request: RequestBuilder) -> Result<T, GitHubError> {
        // The address was checked with the settings, so only the token can spoil a request.
        let request = request.build().map_err(|_| GitHubError::BadToken)?;
        let response = self.client.execute(request).await?;
        let status = response.status();
        if status.is_success() {
            return Ok(response.json().await?);
        }
        let wait = announced_wait(response.headers());
        let said = explanation(&response.json().await.unwrap_or_default());
        let repo = self.settings.repo.clone();
        let limited = || GitHubError::RateLimited { retry_after: wait.unwrap_or(DEFAULT_WAIT) };
        Err(match status {
            StatusCode::UNAUTHORIZED => GitHubError::BadToken,
            StatusCode::TOO_MANY_REQUESTS => limited(),
            StatusCode::FORBIDDEN if wait.is_some() || said.contains("rate limit") => limited(),
            StatusCode::FORBIDDEN => GitHubError::Forbidden { repo, said },
            StatusCode::NOT_FOUND => GitHubError::UnknownRepo { repo },
            _ if status.is_redirection() => GitHubError::Moved { repo },
            _ if status.is_server_error() => GitHubError::Outage(format!("it answered {status}")),
            _ => GitHubError::Refused(format!("{said} ({status})")),
        })
    }
}

impl From<reqwest::Error> for GitHubError {
    fn from(error: reqwest::Error) -> Self {
        let first: &dyn std::error::Error = &error;
        let cause = std::iter::successors(Some(first), |error| error.source()).last();
        Self::Outage(cause.unwrap_or(first).to_string())
    }
}

/// A secondary limit may say how long to wait; a primary one says when it ends.
fn announced_wait(headers: &HeaderMap) -> Option<Duration> {
    let number = |name| headers.get(name)?.to_str().ok()?.parse::<i64>().ok();
    let seconds = number("retry-after").or_else(|| {
        let reset = number("x-ratelimit-reset")?;
        let left = reset.saturating_sub(Timestamp::now().as_second());
        (number("x-ratelimit-remaining")? == 0).then_some(left)
    })?;
    // No limit lasts over an hour, whatever our clock says.
    Some(Duration::from_secs(seconds.clamp(1, 3600).unsigned_abs()))
}

/// The message of an error response, then its details.
fn explanation(body: &Value) -> String {
    let details = body["errors"].as_array().into_iter().flatten().map(|detail| {
        match (detail.as_str().or(detail["message"].as_str()), detail["field"].as_str()) {
            (Some(message), _) => message.to_owned(),
            (None, field) => format!("its {} is not valid", field.unwrap_or("content")),
        }
    });
    let message = body["message"].as_str().map(str::to_owned);
    message.into_iter().chain(details).collect::<Vec<_>>().join(": ")
}
