//! Amounts as people and spreadsheets write them.

use super::amount::{Amount, Fixed, PLACES, WHOLE_DIGITS};

/// What stands before the decimals.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mark {
    Point,
    Comma,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Written {
    /// Where the style is ambiguous, the smaller reading.
    pub value: Amount,
    pub places: u8,
    pub style: Style,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Style {
    /// It reads the same everywhere.
    Plain,
    /// It makes sense only with this decimal mark.
    Needs(Mark),
    /// As in `1,234`, this mark may stand before decimals or between thousands.
    Ambiguous(Mark),
}

const SYMBOLS: [(&str, &[&str]); 7] = [
    ("€", &["EUR"]),
    ("£", &["GBP"]),
    ("zł", &["PLN"]),
    ("Kč", &["CZK"]),
    ("₹", &["INR"]),
    ("¥", &["JPY", "CNY"]),
    ("$", &["USD", "CAD", "AUD", "NZD", "SGD", "HKD", "MXN"]),
];

/// What a byte beyond ASCII becomes in a file that is not Unicode.
const LOST: char = char::REPLACEMENT_CHARACTER;
/// What is left there of " €" and " zł", after a plain or a non-breaking space.
const LOST_CURRENCIES: [&str; 4] =
    [" \u{FFFD}", "\u{FFFD}\u{FFFD}", " z\u{FFFD}", "\u{FFFD}z\u{FFFD}"];

impl Written {
    /// Takes a sign, brackets, and the code or symbol of `currency` and of no other.
    pub fn read(cell: &str, currency: &str) -> Option<Self> {
        let (is_negative, digits) =
            cell.strip_prefix('-').map_or((false, cell), |rest| (true, rest));
        let signed = |is_negative, written: Self| match is_negative {
            true => Self { value: Amount::ZERO - written.value, ..written },
            false => written,
        };
        if let Some(written) = Self::unsigned(digits) {
            return Some(signed(is_negative, written));
        }
        let start = cell.find(|one: char| one.is_ascii_digit());
        let Some((start, end)) = start.zip(cell.rfind(|one: char| one.is_ascii_digit())) else {
            // The accounting format writes zero as a dash, padded to the width of the decimals.
            let is_zero = cell.contains("-  ") && signs(cell, currency) == "-";
            return is_zero.then_some(Self { value: Amount::ZERO, places: 0, style: Style::Plain });
        };
        let start = start - usize::from(cell[..start].ends_with(['.', ',']));
        // After the digits, a lost letter is a currency's. Before them, it may be a minus.
        let after = cell[end + 1..].trim_end();
        let after = if LOST_CURRENCIES.contains(&after) { "" } else { after };
        let is_negative = match (&*signs(&cell[..start], currency), &*signs(after, currency)) {
            ("" | "+", "") => false,
            ("-", "") | ("", "-") | ("(", ")") => true,
            _ => return None,
        };
        Some(signed(is_negative, Self::unsigned(&cell[start..=end])?))
    }

    /// Digits, perhaps in groups, and perhaps with decimals.
    pub fn unsigned(text: &str) -> Option<Self> {
        let is_separator = |one: char| !one.is_ascii_digit();
        let (whole, last, tail) = match text.char_indices().rfind(|(_, one)| is_separator(*one)) {
            Some((at, last)) => (&text[..at], Mark::of(last), &text[at + last.len_utf8()..]),
            None => (text, None, ""),
        };
        let grouping = whole.chars().find(|one| is_separator(*one));
        let (whole, fraction, style) = match last {
            None => (text, "", Style::Plain),
            Some(mark) if grouping.and_then(Mark::of) == last => {
                (text, "", Style::Needs(mark.other()))
            }
            Some(_) if tail.is_empty() => return None,
            Some(mark) => {
                let may_be_thousands = grouping.is_none()
                    && tail.len() == 3
                    && (1..=3).contains(&whole.len())
                    && !whole.starts_with('0');
                (whole, tail, if may_be_thousands { Style::Ambiguous } else { Style::Needs }(mark))
            }
        };
        let is_grouped = grouping.is_some() || (last.is_none() && !tail.is_empty());
        let is_sound = match is_grouped {
            true => is_well_grouped(whole),
            false => !text.is_empty() && text.ends_with(|one: char| one.is_ascii_digit()),
        };
        let unused = PLACES.checked_sub(fraction.len() as u32).filter(|_| is_sound)?;
        let whole = number(whole).filter(|whole| *whole < 10_u64.pow(WHOLE_DIGITS))?;
        let fraction_units = number(fraction)? * 10_u64.pow(unused);
        let value = Fixed(i128::from(whole) * Amount::ONE + i128::from(fraction_units));
        Some(Self { value, places: fraction.len() as u8, style })
    }

    /// Its value where `mark` is known to stand before the decimals.
    pub fn with(self, mark: Mark) -> Option<Amount> {
        match self.style {
            Style::Needs(own) if own != mark => None,
            Style::Ambiguous(own) if own != mark => Some(Fixed(self.value.0 * 1000)),
            _ => Some(self.value),
        }
    }
}

impl Mark {
    fn of(character: char) -> Option<Self> {
        match character {
            '.' => Some(Self::Point),
            ',' => Some(Self::Comma),
            _ => None,
        }
    }

    pub fn other(self) -> Self {
        if self == Self::Point { Self::Comma } else { Self::Point }
    }

    pub fn name(self) -> &'static str {
        if self == Self::Point { "point" } else { "comma" }
    }
}

/// One separator throughout, between threes, or between twos as in India's `12,34,567`.
fn is_well_grouped(whole: &str) -> bool {
    let is_known = |one: &char| one.is_whitespace() || ['.', ',', '\'', '’', LOST].contains(one);
    let separator = whole.chars().find(|one| !one.is_ascii_digit());
    let Some(separator) = separator.filter(is_known) else { return false };
    let mut groups = whole.split(separator);
    let (first, last) = (groups.next().unwrap_or_default(), groups.next_back().unwrap_or_default());
    whole.chars().all(|one| one.is_ascii_digit() || one == separator)
        && (1..=3).contains(&first.len())
        && !first.starts_with('0')
        && last.len() == 3
        && groups.all(|group| group.len() == 3 || (group.len() == 2 && separator == ','))
}

fn number(text: &str) -> Option<u64> {
    let mut digits = text.bytes().filter(u8::is_ascii_digit);
    digits.try_fold(0_u64, |sum, digit| sum.checked_mul(10)?.checked_add(u64::from(digit - b'0')))
}

/// What stands beside the digits, less spaces and the currency.
fn signs(beside: &str, currency: &str) -> String {
    let mut signs = beside.replace(['−', '–'], "-").replace(char::is_whitespace, "");
    if signs.len() > 1 || signs == "$" {
        let currency = currency.to_uppercase();
        for (symbol, _) in SYMBOLS.iter().filter(|(_, codes)| codes.contains(&&*currency)) {
            signs = signs.replacen(symbol, "", 1);
        }
        signs = signs.to_uppercase().replacen(&currency, "", 1);
    }
    signs
}

#[cfg(test)]
mod tests {
    use super::*;

    fn readings(cell: &str) -> [Option<String>; 2] {
        let read = |mark| Some(Written::read(cell, "eur")?.with(mark)?.to_string());
        [Mark::Point, Mark::Comma].map(read)
    }

    #[test]
    fn each_spelling_is_read_only_under_the_decimal_mark_that_fits_it() {
        for cell in ["-1234.5", "(1,234.50)", "1'234.50-", "−€1,234.50", " €(1,234.50) "] {
            assert_eq!(readings(cell), [Some("-1234.50".into()), None], "{cell}");
        }
        for cell in ["1234,5", "+1.234,50 €", "1\u{A0}234,50 EUR", "1\u{FFFD}234,50 \u{FFFD}"] {
            assert_eq!(readings(cell), [None, Some("1234.50".into())], "{cell}");
        }
        assert_eq!(readings("1,234"), [Some("1234.00".into()), Some("1.234".into())]);
        assert_eq!(readings("0,234"), [None, Some("0.234".into())]);
        assert_eq!(readings("12,34,567"), [Some("1234567.00".into()), None]);
        assert_eq!(readings("1 234"), [Some("1234.00".into()), Some("1234.00".into())]);
        assert_eq!(readings(" € -   "), [Some("0.00".into()), Some("0.00".into())]);
    }

    #[test]
    fn whatever_could_be_misread_is_not_read() {
        let cells = "|-|n/a|NaN|12O0|1.08E+05|1e3|12k|5z|5%|$5|5 USD|--5|(-5)|(5|1,23,4|1.2.3|1 23|5.|\
            31.10.2026|1,234.567,8|1 234'567|\u{FFFD}5|1000000000000000|0.00000000000000001";
        for cell in cells.split('|') {
            assert_eq!(Written::read(cell, "EUR"), None, "{cell}");
        }
    }
}
