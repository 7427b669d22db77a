//! What every page shares. Each is one self-contained HTML file, with no script.
//!
//! A page extends `page.html`, and has a field `is_rehearsal` for its label.

use askama::Template;
use jiff::Timestamp;

use super::Done;
use crate::kernel::text::{Span, Text, visible};
use crate::tools::receipt_key::ReceiptKey;
use crate::tools::state_dir::StateDir;

pub fn html(page: &impl Template) -> String {
    visible(&page.render().expect("a template writes to a string"))
}

pub fn when(at: &Timestamp) -> Text {
    Span::Time(*at).into()
}

/// Whether these are a demo's records. Blocks.
pub fn is_rehearsal(state: &StateDir) -> Done<bool> {
    Ok(ReceiptKey::of(state)?.is_for_rehearsal())
}
