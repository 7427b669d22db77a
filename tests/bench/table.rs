//! The Markdown table that a run prints.

use std::cell::RefCell;
use std::fmt;
use std::time::Duration;

#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Figure {
    Seconds(f64),
    Bytes(f64),
    PerSecond(f64),
}

/// What the ratio of a figure to the one beside it should be.
#[derive(Clone, Copy)]
pub enum Target {
    AtMost(f64),
    /// The figure should be this many times smaller.
    OneIn(f64),
    /// Of the figure itself.
    Zero,
}

pub struct Row {
    measure: String,
    figure: Figure,
    beside: Option<(String, Figure)>,
    target: Option<Target>,
}

#[derive(Default)]
pub struct Table(RefCell<Vec<Row>>);

impl Table {
    pub fn add(&self, row: Row) {
        self.0.borrow_mut().push(row);
    }
}

impl Row {
    pub fn new(measure: impl Into<String>, figure: impl Into<Figure>) -> Self {
        Self { measure: measure.into(), figure: figure.into(), beside: None, target: None }
    }

    pub fn beside(self, what: impl Into<String>, figure: impl Into<Figure>) -> Self {
        Self { beside: Some((what.into(), figure.into())), ..self }
    }

    pub fn target(self, target: Target) -> Self {
        Self { target: Some(target), ..self }
    }

    /// For an input ten times the size of `smaller`, which may cost ten times as much.
    pub fn grown_from(self, smaller: &str, figure: impl Into<Figure>) -> Self {
        self.beside(smaller, figure).target(Target::AtMost(10.0))
    }
}

impl Figure {
    pub fn value(self) -> f64 {
        let (Self::Seconds(value) | Self::Bytes(value) | Self::PerSecond(value)) = self;
        value
    }
}

impl From<Duration> for Figure {
    fn from(time: Duration) -> Self {
        Self::Seconds(time.as_secs_f64())
    }
}

impl fmt::Display for Figure {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        const MIB: f64 = 1024.0 * 1024.0;
        match *self {
            Self::Seconds(time @ 1.0..) => write!(out, "{time:.2} s"),
            Self::Seconds(time @ 0.01..) => write!(out, "{:.1} ms", time * 1e3),
            Self::Seconds(time) => write!(out, "{:.2} ms", time * 1e3),
            Self::Bytes(size @ MIB..) => write!(out, "{:.1} MiB", size / MIB),
            Self::Bytes(size) => write!(out, "{:.1} KiB", size / 1024.0),
            Self::PerSecond(rate) => write!(out, "{rate:.1}/s"),
        }
    }
}

impl fmt::Display for Row {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { measure, figure, beside, target } = self;
        let ratio = beside.as_ref().map(|(_, other)| figure.value() / other.value());
        let is_within = |limit: f64| ratio.is_some_and(|ratio| ratio <= limit);
        let judged = target.map(|target| match target {
            Target::AtMost(limit) => (format!("≤ {limit}"), is_within(limit)),
            Target::OneIn(times) => {
                (format!("≤ {:.2} (1/{times})", 1.0 / times), is_within(1.0 / times))
            }
            Target::Zero => ("0".into(), figure.value() == 0.0),
        });
        let cells = [
            beside.as_ref().map(|(what, figure)| format!("{what}: {figure}")),
            ratio.map(|ratio| format!("{ratio:.2}")),
            judged.as_ref().map(|(target, _)| target.clone()),
            judged.map(|(_, is_met)| if is_met { "met" } else { "**missed**" }.into()),
        ];
        write!(
            out,
            "| {measure} | {figure} | {} |",
            cells.map(Option::unwrap_or_default).join(" | ")
        )
    }
}

impl fmt::Display for Table {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(out, "| Measure | Figure | Compared with | Ratio | Target | Result |")?;
        writeln!(out, "|---|--:|---|--:|---|---|")?;
        self.0.borrow().iter().try_for_each(|row| writeln!(out, "{row}"))
    }
}
