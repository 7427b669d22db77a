//! SHA-256 digests, and content that is known by one.

use std::fmt;
use std::ops::Deref;
use std::str::FromStr;

use serde::de::{DeserializeOwned, Error as _};
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use sha2::{Digest as _, Sha256};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Digest(#[serde(with = "hex")] pub [u8; 32]);

impl Digest {
    pub fn of_bytes(bytes: impl AsRef<[u8]>) -> Self {
        Self(Sha256::digest(bytes).into())
    }

    /// The digest of a value's canonical JSON (RFC 8785).
    pub fn of(value: &impl Serialize) -> Self {
        Self::of_bytes(canonical_json(value))
    }

    /// The form that people see.
    pub fn short(&self) -> String {
        hex::encode(&self.0[..6])
    }
}

impl fmt::Display for Digest {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&hex::encode(self.0))
    }
}

impl fmt::Debug for Digest {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, out)
    }
}

fn canonical_json(value: &impl Serialize) -> String {
    serde_json_canonicalizer::to_string(value).expect("our types have string keys and no floats")
}

/// The start of a digest or a commit id, as a person typed it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct HexPrefix(String);

impl HexPrefix {
    pub fn names(&self, full: &impl fmt::Display) -> bool {
        full.to_string().starts_with(&self.0)
    }
}

impl FromStr for HexPrefix {
    type Err = &'static str;

    fn from_str(typed: &str) -> Result<Self, Self::Err> {
        let is_hex = typed.bytes().all(|byte| byte.is_ascii_hexdigit());
        if is_hex && (8..=64).contains(&typed.len()) {
            Ok(Self(typed.to_ascii_lowercase()))
        } else {
            Err("it takes 8 or more of the digits and letters shown on the card")
        }
    }
}

impl fmt::Display for HexPrefix {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(out)
    }
}

/// Content that can no longer change. Only its canonical bytes are stored; the value and the
/// digest are both read from those bytes, so what is shown cannot differ from what is signed.
#[derive(Clone, Debug)]
pub struct Frozen<T> {
    json: String,
    digest: Digest,
    value: T,
}

impl<T: Serialize + DeserializeOwned> Frozen<T> {
    pub fn new(value: &T) -> Self {
        Self::from_json(canonical_json(value)).expect("a value reads back from its own JSON")
    }
}

impl<T: DeserializeOwned> Frozen<T> {
    pub fn from_json(json: String) -> serde_json::Result<Self> {
        Ok(Self { value: serde_json::from_str(&json)?, digest: Digest::of_bytes(&json), json })
    }
}

impl<T> Frozen<T> {
    pub fn digest(&self) -> Digest {
        self.digest
    }

    pub fn json(&self) -> &str {
        &self.json
    }
}

impl<T> Deref for Frozen<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.value
    }
}

impl<T> Serialize for Frozen<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&self.json)
    }
}

impl<'de, T: DeserializeOwned> Deserialize<'de> for Frozen<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Self::from_json(String::deserialize(deserializer)?).map_err(D::Error::custom)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_digest_is_sha256_of_canonical_json() {
        let frozen = Frozen::new(&json!({"b": "é\n", "a": [1, true]}));
        assert_eq!(frozen.json(), "{\"a\":[1,true],\"b\":\"é\\n\"}");
        assert_eq!(frozen.digest(), Digest::of_bytes(frozen.json()));
        assert_eq!(Digest::of_bytes("abc").short(), "ba7816bf8f01");
    }

    #[test]
    fn a_typed_hash_needs_eight_hex_digits_in_any_case() {
        let digest = Digest::of_bytes("abc");
        assert!("BA7816BF".parse::<HexPrefix>().unwrap().names(&digest));
        assert!(!"ba7816be".parse::<HexPrefix>().unwrap().names(&digest));
        assert!("ba7816b".parse::<HexPrefix>().is_err());
        assert!("ba7816bz".parse::<HexPrefix>().is_err());
    }
}
