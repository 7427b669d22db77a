//! Keeps each of a column's values once, so that a row need only keep a number.

use std::collections::HashMap;

/// Most columns hold so few values that looking at each beats hashing.
const FEW: usize = 8;

#[derive(Default)]
pub struct Labels {
    pub texts: Vec<String>,
    /// The total length of `texts`, in bytes.
    pub text_size: usize,
    numbers: HashMap<String, u32>,
}

impl Labels {
    pub fn number(&mut self, text: &str) -> u32 {
        let early = self.texts.iter().take(FEW).position(|known| known == text);
        let known = early.map(|at| at as u32).or_else(|| self.numbers.get(text).copied());
        known.unwrap_or_else(|| {
            let number = self.texts.len() as u32;
            self.text_size += text.len();
            self.texts.push(text.into());
            self.numbers.insert(text.into(), number);
            number
        })
    }

    pub fn text(&self, number: u32) -> &str {
        &self.texts[number as usize]
    }

    pub fn make_uppercase(&mut self) {
        self.texts.iter_mut().for_each(|text| *text = text.to_uppercase());
    }
}
