//! One type per kind of name, so that a channel cannot be passed where a person is meant.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

/// Gives a newtype its inner value's `Display`.
macro_rules! displays_inner {
    ($name:ident) => {
        impl fmt::Display for $name {
            fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.0.fmt(out)
            }
        }
    };
}

/// Discord's ids are written as strings, because JSON numbers stop being exact at 53 bits.
macro_rules! snowflake {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(pub u64);
        displays_inner!($name);

        impl Serialize for $name {
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.collect_str(self)
            }
        }

        impl<'de> Deserialize<'de> for $name {
            fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                deserializer.deserialize_any(SnowflakeVisitor).map(Self)
            }
        }
    };
}

macro_rules! name {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        #[serde(transparent)]
        pub struct $name(pub String);
        displays_inner!($name);

        impl From<&str> for $name {
            fn from(name: &str) -> Self {
                Self(name.to_owned())
            }
        }
    };
}

snowflake!(
    /// A person's account. Names and nicknames never decide anything.
    UserId
);
snowflake!(
    /// A channel or a thread.
    ChannelId
);
snowflake!(
    /// A message or an interaction. Later ones have higher ids.
    MessageId
);
name!(
    /// The key of a room in the config file.
    RoomName
);
name!(
    /// A task, hearing or case, unique within its room.
    MatterId
);
name!(
    /// An interest that must sign, such as `client`.
    Seat
);
name!(
    /// A full git commit id, in lower-case hex.
    CommitId
);

impl CommitId {
    /// The form that people see.
    pub fn short(&self) -> &str {
        self.0.get(..12).unwrap_or(&self.0)
    }
}

/// A version of what a matter offers for signing, written `v2`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Revision(pub u32);

impl Revision {
    pub const FIRST: Self = Self(1);

    pub fn next(self) -> Self {
        Self(self.0 + 1)
    }
}

impl fmt::Display for Revision {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "v{}", self.0)
    }
}

impl FromStr for Revision {
    type Err = &'static str;

    fn from_str(typed: &str) -> Result<Self, Self::Err> {
        numbered('v', typed).map(Self).ok_or("a version looks like v1")
    }
}

/// The number in a name such as `T12`, in either letter case.
pub fn numbered(letter: char, typed: &str) -> Option<u32> {
    let digits = typed.strip_prefix(|first: char| first.eq_ignore_ascii_case(&letter))?;
    digits.parse().ok().filter(|number| *number > 0 && !digits.starts_with('+'))
}

/// Someone who acted, with the name that they showed at the time.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Person {
    pub id: UserId,
    pub name: String,
}

struct SnowflakeVisitor;

const HOW_TO_COPY_AN_ID: &str = "a Discord id (turn on Developer Mode in Discord's settings, \
     then right-click the channel or person and choose Copy ID)";

impl de::Visitor<'_> for SnowflakeVisitor {
    type Value = u64;

    fn expecting(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(HOW_TO_COPY_AN_ID)
    }

    fn visit_u64<E: de::Error>(self, id: u64) -> Result<u64, E> {
        self.visit_str(&id.to_string())
    }

    fn visit_i64<E: de::Error>(self, id: i64) -> Result<u64, E> {
        self.visit_str(&id.to_string())
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<u64, E> {
        // The id that documentation everywhere uses as its example.
        const PLACEHOLDER: i64 = 123_456_789_012_345_678;
        match text.trim().parse::<i64>() {
            Ok(id) if id > 0 && id != PLACEHOLDER => Ok(id.unsigned_abs()),
            _ => Err(E::custom(format_args!("`{text}` is not {HOW_TO_COPY_AN_ID}"))),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_number_in_a_name_takes_no_sign() {
        assert_eq!(["t12", "T+12", "T-12"].map(|it| numbered('T', it)), [Some(12), None, None]);
    }
}
