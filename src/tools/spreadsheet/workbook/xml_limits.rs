//! Bounds each XML structure for which calamine allocates memory.
//!
//! It uses calamine's tokenizer, so both see the same tokens. Elements are counted by local name
//! in every part, because a workbook chooses the paths of its own parts.

use std::io::{self, BufReader, Read, Take};

use quick_xml::Reader;
use quick_xml::events::{BytesStart, Event};

use super::damaged;
use super::part_reader::{PartReader, convert_io_error};
use crate::tools::spreadsheet::SheetError;

const SHEETS: Limit = Limit::Count(5000, "sheets");
const RELATIONSHIPS: Limit = Limit::Count(20_000, "relationships");
const DEFINED_NAMES: Limit = Limit::Count(1_000_000, "defined names");
const SHARED_STRINGS: Limit = Limit::Count(4_000_000, "shared strings");
const SHARED_TEXT: Limit = Limit::Mebibytes(128, "of shared strings");
const STYLE_RECORDS: Limit = Limit::Count(250_000, "style records");
/// calamine copies a number format and a font name into each `xf`.
const STYLE_TEXT: Limit = Limit::Mebibytes(64, "of number formats and font names in its styles");
/// Everything outside shared strings, in a part that calamine loads whole.
const METADATA: Limit = Limit::Mebibytes(64, "of metadata in one part");
/// calamine keeps a copy of each sheet's name and path, and searches the names linearly.
const SHEET_TAG: Limit = Limit::Count(1024, "bytes in a sheet's declaration");
const RELATIONSHIP_TAG: Limit = Limit::Count(4096, "bytes in a relationship");
/// The tokenizer buffers a whole token, and calamine a whole value.
const TOKEN: Limit = Limit::Mebibytes(8, "in one XML token or value");
/// The tokenizer keeps the name of each open element.
const DEPTH: Limit = Limit::Count(100, "levels of XML nesting");
const NAME: Limit = Limit::Count(1024, "bytes in an XML name");

/// A maximum, and its description in the error message.
#[derive(Clone, Copy)]
enum Limit {
    Count(u64, &'static str),
    Mebibytes(u64, &'static str),
}

impl Limit {
    const fn get_maximum(self) -> u64 {
        match self {
            Self::Count(count, _) => count,
            Self::Mebibytes(size, _) => size << 20,
        }
    }

    #[inline]
    fn check(self, value: u64) -> Result<(), SheetError> {
        if value > self.get_maximum() { Err(self.to_error()) } else { Ok(()) }
    }

    fn add(self, total: &mut u64, amount: usize) -> Result<(), SheetError> {
        *total += amount as u64;
        self.check(*total)
    }

    #[cold]
    fn to_error(self) -> SheetError {
        SheetError::OverLimit(match self {
            Self::Count(count, description) => format!("{count} {description}"),
            Self::Mebibytes(size, description) => format!("{size} MiB {description}"),
        })
    }
}

pub struct XmlScanner<'a> {
    reader: Reader<Take<BufReader<PartReader<'a>>>>,
    buffer: Vec<u8>,
    is_worksheet: bool,
    usage: Usage,
}

#[derive(Default)]
struct Usage {
    depth: u64,
    /// The outermost open element whose content calamine concatenates.
    open_value: Option<OpenValue>,
    sheet_count: u64,
    relationship_count: u64,
    defined_name_count: u64,
    shared_string_count: u64,
    shared_text_size: u64,
    style_record_count: u64,
    cell_format_count: u64,
    longest_number_format: usize,
    longest_font_name: usize,
    metadata_size: u64,
}

#[derive(Clone, Copy)]
struct OpenValue {
    depth: u64,
    is_shared_string: bool,
}

impl<'a> XmlScanner<'a> {
    pub fn new(part: PartReader<'a>, is_worksheet: bool) -> Self {
        let reader = Reader::from_reader(BufReader::new(part).take(0));
        Self { reader, buffer: Vec::new(), is_worksheet, usage: Usage::default() }
    }

    /// Checks the next token. Returns `false` once the whole part has been checked.
    pub fn scan_token(&mut self) -> Result<bool, SheetError> {
        let is_in_value = self.usage.open_value.is_some();
        let was_in_shared_string = self.usage.is_in_shared_string();
        if !is_in_value {
            self.reader.get_mut().set_limit(TOKEN.get_maximum() + 1);
        }
        // calamine tolerates a mismatched end tag, which in a value would hide where it ends.
        self.reader.config_mut().check_end_names = is_in_value;
        self.buffer.clear();
        let start = self.reader.buffer_position();
        let event = self.reader.read_event_into(&mut self.buffer);
        if self.reader.get_ref().limit() == 0 {
            return Err(TOKEN.to_error());
        }
        match event {
            Ok(event @ (Event::Start(_) | Event::Empty(_) | Event::End(_))) => {
                self.usage.add_tag(&event)?;
            }
            Ok(Event::Eof) => return self.drain_part().map(|()| false),
            Ok(content) if was_in_shared_string => {
                SHARED_TEXT.add(&mut self.usage.shared_text_size, content.len())?;
            }
            Ok(_) => {}
            Err(quick_xml::Error::Io(error)) => return Err(convert_io_error(&error)),
            Err(error) if is_in_value => return Err(damaged(error)),
            // calamine cannot pass this error either. It reports it, unless it is in the theme.
            Err(_) => return self.drain_part().map(|()| false),
        }
        if !(self.is_worksheet || was_in_shared_string || self.usage.is_in_shared_string()) {
            let token_size = (self.reader.buffer_position() - start) as usize;
            METADATA.add(&mut self.usage.metadata_size, token_size)?;
        }
        Ok(true)
    }

    /// Reads to the end of the part, which verifies its size and checksum.
    fn drain_part(&mut self) -> Result<(), SheetError> {
        let drained = io::copy(self.reader.get_mut().get_mut(), &mut io::sink());
        drained.map(drop).map_err(|error| convert_io_error(&error))
    }
}

impl Usage {
    fn is_in_shared_string(&self) -> bool {
        self.open_value.is_some_and(|value| value.is_shared_string)
    }

    fn add_tag(&mut self, event: &Event) -> Result<(), SheetError> {
        if let Event::Start(tag) | Event::Empty(tag) = event {
            self.open_element(tag)?;
        }
        if let Event::End(_) | Event::Empty(_) = event {
            self.open_value.take_if(|value| value.depth == self.depth);
            self.depth -= 1;
        }
        Ok(())
    }

    fn open_element(&mut self, tag: &BytesStart) -> Result<(), SheetError> {
        DEPTH.add(&mut self.depth, 1)?;
        NAME.check(tag.name().as_ref().len() as u64)?;
        let name = tag.local_name().into_inner();
        if let "v" | "is" | "si" | "definedName" = name {
            let value = OpenValue { depth: self.depth, is_shared_string: name == "si" };
            self.open_value.get_or_insert(value);
        }
        match name {
            "si" => SHARED_STRINGS.add(&mut self.shared_string_count, 1),
            "definedName" => DEFINED_NAMES.add(&mut self.defined_name_count, 1),
            "sheet" => {
                SHEET_TAG.check(tag.len() as u64)?;
                SHEETS.add(&mut self.sheet_count, 1)
            }
            "Relationship" => {
                RELATIONSHIP_TAG.check(tag.len() as u64)?;
                RELATIONSHIPS.add(&mut self.relationship_count, 1)
            }
            "name" => {
                self.longest_font_name = self.longest_font_name.max(tag.len());
                Ok(())
            }
            "numFmt" => {
                self.longest_number_format = self.longest_number_format.max(tag.len());
                STYLE_RECORDS.add(&mut self.style_record_count, 1)
            }
            "font" | "fill" | "border" => STYLE_RECORDS.add(&mut self.style_record_count, 1),
            "xf" => {
                self.cell_format_count += 1;
                let copied_size = self.longest_number_format + self.longest_font_name;
                STYLE_TEXT.check(self.cell_format_count * copied_size as u64)?;
                STYLE_RECORDS.add(&mut self.style_record_count, 1)
            }
            _ => Ok(()),
        }
    }
}
