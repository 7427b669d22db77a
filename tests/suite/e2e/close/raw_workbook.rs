//! Builds workbooks from raw XML, for structures that spreadsheet libraries refuse to write.

use std::collections::BTreeMap;
use std::io::{Cursor, Write};

use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipWriter};

use super::with_amounts;

const RELATIONSHIP_TYPES: &str =
    "http://schemas.openxmlformats.org/officeDocument/2006/relationships";

/// The XML of each part, by path.
pub struct RawWorkbook(BTreeMap<String, String>);

impl RawWorkbook {
    /// One sheet, `xl/0.xml`, with a header and one row that passes every control.
    pub fn new() -> Self {
        let rows: String = with_amounts(&["1,1"]).lines().map(format_row).collect();
        let root = format_relationship("root", "officeDocument", "xl/workbook.xml");
        let parts = [
            ("_rels/.rels", format!("<Relationships>{root}</Relationships>")),
            ("xl/_rels/workbook.xml.rels", "<Relationships></Relationships>".into()),
            ("xl/workbook.xml", "<workbook><sheets></sheets></workbook>".into()),
            ("xl/sharedStrings.xml", "<sst></sst>".into()),
            ("xl/styles.xml", "<styleSheet></styleSheet>".into()),
        ];
        Self(parts.map(|(path, xml)| (path.into(), xml)).into()).add_sheets(0..1, &rows)
    }

    /// Adds a sheet with `rows` for each index, in a part of its own.
    pub fn add_sheets(mut self, indices: std::ops::Range<usize>, rows: &str) -> Self {
        let (mut sheets, mut relationships) = (String::new(), String::new());
        for index in indices {
            let xml = format!("<worksheet><sheetData>{rows}</sheetData></worksheet>");
            self.0.insert(format!("xl/{index}.xml"), xml);
            sheets += &format!("<sheet name='S{index}' r:id='{index}'/>");
            relationships +=
                &format_relationship(&index.to_string(), "worksheet", &format!("{index}.xml"));
        }
        self.append("sheets", &sheets).append("Relationships", &relationships)
    }

    pub fn add_part(mut self, path: &str, xml: &str) -> Self {
        self.0.insert(path.into(), xml.into());
        self
    }

    /// Appends `xml` to the content of `element`, in the first part under `xl/` that has one.
    pub fn append(mut self, element: &str, xml: &str) -> Self {
        let end_tag = format!("</{element}>");
        let mut parts = self.0.iter_mut().filter(|(path, _)| path.starts_with("xl/"));
        let (offset, part) =
            parts.find_map(|(_, part)| Some((part.rfind(&end_tag)?, part))).unwrap();
        part.insert_str(offset, xml);
        self
    }

    /// Stores the parts uncompressed, so that the limit on the compression ratio does not apply.
    pub fn to_stored(&self) -> Vec<u8> {
        self.write_archive(
            SimpleFileOptions::default().compression_method(CompressionMethod::Stored),
        )
    }

    pub fn to_deflated(&self) -> Vec<u8> {
        self.write_archive(SimpleFileOptions::default().compression_level(Some(1)))
    }

    fn write_archive(&self, options: SimpleFileOptions) -> Vec<u8> {
        let mut archive = ZipWriter::new(Cursor::new(Vec::new()));
        for (path, xml) in &self.0 {
            archive.start_file(path, options).unwrap();
            archive.write_all(xml.as_bytes()).unwrap();
        }
        archive.finish().unwrap().into_inner()
    }
}

pub fn format_relationship(id: &str, kind: &str, target: &str) -> String {
    format!("<Relationship Id='{id}' Type='{RELATIONSHIP_TYPES}/{kind}' Target='{target}'/>")
}

/// Converts a comma-separated line. The cell `#N` refers to the shared string with index N.
pub fn format_row(line: &str) -> String {
    let cells = line.split(',').map(|cell| match cell.strip_prefix('#') {
        Some(index) => format!("<c t='s'><v>{index}</v></c>"),
        None => format!("<c t='str'><v>{cell}</v></c>"),
    });
    format!("<row>{}</row>", cells.collect::<String>())
}
