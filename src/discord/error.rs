//! Why listening to Discord could not start, or has ended.

use crate::store::StoreError;

#[derive(Debug, thiserror::Error)]
pub enum DiscordError {
    #[error(
        "Discord refused the bot token. Open your application at \
         https://discord.com/developers/applications, choose Bot, then Reset Token, and put the \
         new one in DISCORD_TOKEN"
    )]
    Token,
    #[error(
        "the bot may not read messages. Open your application at \
         https://discord.com/developers/applications, choose Bot, and turn on Message Content Intent"
    )]
    Intent,
    #[error("{0}")]
    Channel(String),
    #[error("{0}; check `api_url` under [discord]")]
    Address(String),
    #[error(
        "Discord's gateway cannot be reached at {url} ({reason}), so no command arrives. That \
         connection ignores HTTPS_PROXY: let this host connect to it directly"
    )]
    Gateway { url: String, reason: String },
    #[error("cannot set up HTTPS: {0}")]
    Tls(String),
    #[error("the gateway session ended: {0}")]
    Ended(String),
    #[error(transparent)]
    Store(#[from] StoreError),
}

impl DiscordError {
    /// Whether starting again would only meet the same fault.
    pub fn needs_the_operator(&self) -> bool {
        match self {
            Self::Ended(_) => false,
            Self::Store(error) => error.needs_the_operator(),
            _ => true,
        }
    }
}
