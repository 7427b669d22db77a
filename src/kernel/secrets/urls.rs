//! Finds the credentials in URLs. It reads the text as written, because a URL parser would
//! re-encode or reject the strings that other programs print.

use base64::prelude::{BASE64_STANDARD, Engine};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};

use super::{Confidence, SHORTEST};

const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');
const URI_COMPONENT: &AsciiSet =
    &RESERVED.remove(b'!').remove(b'*').remove(b'\'').remove(b'(').remove(b')');
const USERINFO: &AsciiSet = &URI_COMPONENT.remove(b'$').remove(b'&').remove(b'+').remove(b',');
/// The characters that common encoders escape.
const ENCODE_SETS: [&AsciiSet; 4] = [RESERVED, &RESERVED.remove(b'/'), URI_COMPONENT, USERINFO];
/// A query parameter whose lowercase name contains one of these holds a credential.
const SECRET_PARAMETERS: [&str; 7] =
    ["auth", "credential", "key", "pass", "secret", "sig", "token"];
/// The path segment after one of these is a token, as in conda's `/t/TOKEN/`.
const TOKEN_PATH_MARKERS: [&str; 3] = ["priv", "t", "token"];
const MIN_TOKEN_LENGTH: usize = 16;

/// The URLs in `text`, which whitespace, `,` or `|` may separate.
pub fn find_urls(text: &str) -> Vec<&str> {
    let is_scheme_character = |c: char| c.is_ascii_alphanumeric() || c == '+';
    let mut urls = Vec::new();
    for word in text.split_whitespace() {
        let mut end = word.len();
        let first_index = urls.len();
        for (separator_index, _) in word.rmatch_indices("://") {
            let start = word[..separator_index].trim_end_matches(is_scheme_character).len();
            urls.insert(first_index, &word[start..end]);
            // In a list, the preceding URL ends here. An outer URL includes a nested one.
            if word[..start].ends_with([',', '|']) {
                end = start - 1;
            }
        }
    }
    urls
}

/// Each credential in `url`, in every encoding in which a program may print it.
/// `url_confidence` is `Heuristic` if `url` may be a test fixture.
pub(super) fn extract_credentials(
    url: &str,
    url_confidence: Confidence,
) -> Vec<(String, Confidence)> {
    let Some((scheme, rest)) = url.split_once("://") else { return Vec::new() };
    let (userinfo, rest) = split_userinfo(rest);
    let (location, query) = rest.split_once(['?', '#']).unwrap_or((rest, ""));
    let segments: Vec<_> = location.split('/').collect();
    let mut credentials = Vec::new();
    let mut add = |value: &str, confidence| {
        credentials.extend(list_encodings(value).into_iter().map(|value| (value, confidence)));
    };

    if let Some(userinfo) = userinfo {
        let (user, password) = userinfo.split_once(':').unwrap_or((userinfo, ""));
        let has_password = !["", "x-oauth-basic"].contains(&password);
        let secret = if has_password { password } else { user };
        let is_certain = url_confidence == Confidence::Certain;
        if resembles_token(secret) {
            add(secret, url_confidence);
        } else if is_certain && decode(secret).len() >= SHORTEST {
            // A user name without a password may be only a user name.
            add(secret, if has_password { Confidence::Certain } else { Confidence::Heuristic });
        } else if has_password || scheme.contains("http") {
            // It may be a dictionary word, so it is redacted only as part of the URL.
            add(&format!("{userinfo}@{}", segments[0]), Confidence::Heuristic);
        }
        if resembles_token(user) {
            add(user, Confidence::Heuristic);
        }
        let basic_authorization = format!("{}:{}", decode(user), decode(password));
        add(&BASE64_STANDARD.encode(basic_authorization), Confidence::Heuristic);
    }
    for [previous, segment] in segments.array_windows() {
        let is_marked = TOKEN_PATH_MARKERS.contains(previous) && segment.len() >= MIN_TOKEN_LENGTH;
        if is_marked || (resembles_token(segment) && segment.contains(char::is_uppercase)) {
            add(segment, Confidence::Heuristic);
        }
    }
    for parameter in query.split(['&', '#']) {
        let (name, value) = parameter.split_once('=').unwrap_or(("", parameter));
        let is_secret = SECRET_PARAMETERS.iter().any(|part| name.to_lowercase().contains(part));
        if is_secret || resembles_token(value) {
            add(value, Confidence::Heuristic);
        }
    }
    credentials
}

/// Splits the text after `://` into the userinfo and the remainder.
fn split_userinfo(text: &str) -> (Option<&str>, &str) {
    let authority = text.split('/').next().unwrap_or(text);
    // A password with an unescaped `/` leaves `user:start` in the position of `host:port`.
    let has_invalid_port = !authority.starts_with('[')
        && authority.split_once(':').is_some_and(|(_, port)| port.parse::<u16>().is_err());
    match authority.rfind('@').or_else(|| text.find('@').filter(|_| has_invalid_port)) {
        Some(index) => (Some(&text[..index]), &text[index + 1..]),
        None => (None, text),
    }
}

/// Whether `value` is long and mixes letters with digits, as generated tokens do.
pub fn resembles_token(value: &str) -> bool {
    value.len() >= MIN_TOKEN_LENGTH
        && value.contains(|c: char| c.is_ascii_digit())
        && value.contains(|c: char| c.is_ascii_alphabetic())
}

fn decode(value: &str) -> String {
    percent_decode_str(value).decode_utf8_lossy().into_owned()
}

fn list_encodings(value: &str) -> Vec<String> {
    let decoded = decode(value);
    let mut encodings = vec![value.to_owned(), utf8_percent_encode(value, RESERVED).to_string()];
    for encode_set in ENCODE_SETS {
        let pieces = || utf8_percent_encode(&decoded, encode_set);
        let lowercase_escape =
            |piece: &str| if piece.starts_with('%') { piece.to_lowercase() } else { piece.into() };
        encodings.extend([pieces().collect(), pieces().map(lowercase_escape).collect()]);
    }
    encodings.push(decoded);
    encodings
}

#[cfg(test)]
mod tests {
    use super::super::Secrets;
    use super::*;

    fn create_secrets(value: &str) -> Secrets {
        let secrets = Secrets::default();
        secrets.add_url_credentials(value);
        secrets
    }

    #[test]
    fn credential_is_redacted_in_every_position_of_a_url() {
        for value in [
            "https://canary-token@example.com/simple",
            "https://canary-token:@example.com",
            "https://canary-token:x-oauth-basic@example.com",
            "https://canary-token-0123456789:password@example.com",
            "https://ada:canary@example.com",
            "https://canary@example.com",
            "https://ada:canary/slash@example.com/simple",
            "https://ada:an@canary,#?@example.com/@scope",
            "sparse+https://ada:canary-password@example.com",
            "socks5h://ada:canary-password@[::1]:1080",
            "postgres://ada:canary@db/shop",
            "https://example.com/a https://ada:canary-password@example.org",
            "https://example.com,https://canary-token@example.org|direct",
            "https://example.com/?page=1&access_token=canary-query,https://example.org",
            "https://example.com/canary0123456789AB/simple",
            "https://example.com/t/canary-token-in-path/channel",
            "--index-url=https://canary-token@example.com",
        ] {
            let redacted = create_secrets(value).redact(value);
            assert!(!redacted.contains("canary"), "{redacted}");
        }
    }

    #[test]
    fn password_is_redacted_in_every_encoding() {
        for url in ["https://ada:p%40ss%2fw!rd+1@example.com", "https://ada:p@ss%2Fw!rd+1@a.org"] {
            let secrets = create_secrets(url);
            for printed in [
                "p@ss/w!rd+1",
                "p%40ss%2Fw%21rd%2B1",
                "p%40ss%2fw%21rd%2b1",
                "p%40ss/w%21rd%2B1",
                "p%40ss%2Fw!rd%2B1",
                "p%40ss%2Fw!rd+1",
                &BASE64_STANDARD.encode("ada:p@ss/w!rd+1"),
            ] {
                assert_eq!(secrets.redact(printed), "[redacted]");
            }
        }
    }

    #[test]
    fn non_secret_parts_are_not_redacted() {
        let secrets = create_secrets(
            "https://__token__:canary-token@example.com:8443/@organization/packages?format=detailed \
             ssh://git@example.com/shop.git",
        );
        let text = "__token__ example.com:8443 @organization packages detailed \
                    git@example.com";
        assert_eq!(secrets.redact(text), text);
    }

    #[test]
    fn heuristic_match_is_redacted_but_does_not_reject_files() {
        let secrets =
            create_secrets("https://canary-0123456789@example.com/CompanyPackages2027/npm");
        assert_eq!(secrets.redact("CompanyPackages2027"), "[redacted]");
        assert!(!secrets.appear_in(b"https://example.com/CompanyPackages2027/npm/a.tgz"));
        assert!(secrets.appear_in(b"canary-0123456789"));
    }

    #[test]
    fn find_urls_splits_lists() {
        let urls = find_urls("-i=http://a:1/x,sparse+https://u:p,q@b|socks5://c off");
        assert_eq!(urls, ["http://a:1/x", "sparse+https://u:p,q@b", "socks5://c"]);
    }
}
