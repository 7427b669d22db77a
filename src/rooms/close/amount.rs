//! Exact decimal numbers: whole counts of a smallest unit.

use std::fmt;
use std::ops::{AddAssign, Sub};
use std::str::FromStr;

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

pub const PLACES: u32 = 16;
pub const WHOLE_DIGITS: u32 = 15;
/// The sum of three million rows. Up to this, a difference and a percentage cannot overflow.
const MOST_UNITS: u128 = 3_000_000 * 10_u128.pow(WHOLE_DIGITS + PLACES);

pub type Amount = Fixed<PLACES>;
pub type Percent = Fixed<2>;

/// A number with `N` decimal places, where `N` is 2 or more.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
// Rows are kept by the million, and 16-byte alignment would pad each by a third.
#[repr(Rust, packed(8))]
pub struct Fixed<const N: u32>(pub(super) i128);

impl<const N: u32> Fixed<N> {
    pub(super) const ONE: i128 = 10_i128.pow(N);
    pub const ZERO: Self = Self(0);

    pub const fn whole(number: i64) -> Self {
        Self(number as i128 * Self::ONE)
    }

    pub fn abs(self) -> Self {
        Self(self.0.abs())
    }

    /// Appends `-1234.50`: two places, or as many more as it has.
    pub fn write(self, out: &mut String) {
        let (size, one) = (self.0.unsigned_abs(), Self::ONE.unsigned_abs());
        let (whole, mut digits) = (size / one, itoa::Buffer::new());
        if self < Self::ZERO {
            out.push('-');
        }
        out.push_str(match u64::try_from(whole) {
            Ok(whole) => digits.format(whole),
            Err(_) => digits.format(whole),
        });
        out.push('.');
        // A leading 1 keeps the fraction's leading zeros.
        let (fraction, cent) = ((size - whole * one + one) as u64, 10_u64.pow(N - 2));
        out.push_str(match fraction % cent {
            0 => &digits.format(fraction / cent)[1..],
            _ => digits.format(fraction)[1..].trim_end_matches('0'),
        });
    }

    /// `-1,234.50`, for people.
    pub fn grouped(self) -> String {
        let mut text = self.to_string();
        let (first, point) = (usize::from(self < Self::ZERO), text.find('.').unwrap_or_default());
        for at in (first + 1..point).rev().skip(2).step_by(3) {
            text.insert(at, ',');
        }
        text
    }

    /// As [`Self::grouped`], with a plus sign above zero.
    pub fn signed(self) -> String {
        format!("{}{}", if self > Self::ZERO { "+" } else { "" }, self.grouped())
    }
}

impl Amount {
    /// Its share of the size of `base`, rounded half away from zero. Of a zero base, only zero
    /// has one.
    pub fn percent_of(self, base: Self) -> Option<Percent> {
        match (self.0, base.0.unsigned_abs()) {
            (0, _) => Some(Percent::ZERO),
            (_, 0) => None,
            (part, base) => {
                let units = times_20_000_over(part.unsigned_abs(), base).div_ceil(2);
                Some(Fixed(part.signum() * units.min(MOST_UNITS) as i128))
            }
        }
    }
}

/// By long division, where the product would overflow.
fn times_20_000_over(part: u128, base: u128) -> u128 {
    let step = |(quotient, rest): (u128, u128), factor| {
        (quotient.saturating_mul(factor).saturating_add(rest * factor / base), rest * factor % base)
    };
    match part.checked_mul(20_000) {
        Some(product) => product / base,
        None => [2, 10, 10, 10, 10].into_iter().fold((part / base, part % base), step).0,
    }
}

impl<const N: u32> Sub for Fixed<N> {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self(self.0 - other.0)
    }
}

impl<const N: u32> AddAssign for Fixed<N> {
    fn add_assign(&mut self, other: Self) {
        *self = Self(self.0 + other.0);
    }
}

impl<const N: u32> fmt::Display for Fixed<N> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut text = String::new();
        self.write(&mut text);
        out.pad(&text)
    }
}

impl<const N: u32> FromStr for Fixed<N> {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (whole, fraction) = text.split_once('.').unwrap_or((text, ""));
        let units = format!("{whole}{fraction:0<width$}", width = N as usize).parse().ok();
        let fits =
            whole.ends_with(|one: char| one.is_ascii_digit()) && fraction.len() <= N as usize;
        match units.filter(|_| fits) {
            Some(units) if i128::unsigned_abs(units) <= MOST_UNITS => Ok(Self(units)),
            Some(_) => Err(format!("`{text}` is too large")),
            None => Err(format!("`{text}` is no number with up to {N} decimals")),
        }
    }
}

/// A string, because JSON's numbers are not exact.
impl<const N: u32> Serialize for Fixed<N> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

/// A config file may also give a plain number.
impl<'de, const N: u32> Deserialize<'de> for Fixed<N> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match serde_json::Value::deserialize(deserializer)? {
            serde_json::Value::String(text) => text.parse(),
            other => other.to_string().parse(),
        }
        .map_err(de::Error::custom)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn is_written_with_two_places_or_all_that_it_has() {
        for (text, plain, grouped) in [
            ("-0", "0.00", "0.00"),
            ("-0.005", "-0.005", "-0.005"),
            ("-123456.5", "-123456.50", "-123,456.50"),
            ("1234567.0000000000000001", "1234567.0000000000000001", "1,234,567.0000000000000001"),
        ] {
            let amount: Amount = text.parse().unwrap();
            assert_eq!((amount.to_string(), amount.grouped()), (plain.into(), grouped.into()));
        }
        assert!("5.001".parse::<Percent>().is_err());
    }

    #[test]
    fn a_sign_with_no_digit_is_no_number() {
        for text in ["-", "+", "-.", "+.5"] {
            assert!(text.parse::<Amount>().is_err(), "{text}");
        }
    }

    #[test]
    fn no_sum_overflows_its_variance_or_its_percentage() {
        let amount = |text: &str| text.parse::<Amount>().unwrap();
        let percent = |part: Amount, base| part.percent_of(amount(base)).unwrap();
        let (most, least) = (amount("3000000000000000000000"), amount("-3000000000000000000000"));
        assert_eq!(percent(least - most, "3000000000000000000000").to_string(), "-200.00");
        assert_eq!(percent(most, "-1800000000000000000000").to_string(), "166.67");
        let extreme = percent(most - least, "0.0000000000000001");
        assert_eq!(extreme.to_string().parse(), Ok(extreme));
        assert!("9999999999999999999999".parse::<Amount>().is_err());
    }
}
