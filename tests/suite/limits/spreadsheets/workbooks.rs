//! Workbook structures that multiply the parser's time or memory.

use crate::e2e::close::raw_workbook::{RawWorkbook, format_relationship, format_row};
use crate::e2e::close::{assert_refused, each, results, run};
use crate::limits::capped;

#[track_caller]
fn assert_accepted(workbook: RawWorkbook) {
    assert_eq!(each(&results(workbook.to_stored(), &[]), "status"), "pass");
}

#[track_caller]
fn assert_rejected(workbook: RawWorkbook, expected: &str) {
    assert_refused(run(workbook.to_stored(), &[]), expected);
}

fn build_with(element: &str, xml: &str) -> RawWorkbook {
    RawWorkbook::new().append(element, xml)
}

fn format_shared_string(text: &str) -> String {
    format!("<si><t xml:space='preserve'>{text}</t></si>")
}

#[test]
fn sheet_count_is_limited() {
    capped(async {
        let build = |count| RawWorkbook::new().add_sheets(1..count, &format_row("Notes"));
        assert_accepted(build(5000));
        assert_rejected(build(5001), "more than 5000 sheets");
    });
}

#[test]
fn sheets_cannot_share_a_part_or_a_name() {
    capped(async {
        let build = |sheet| RawWorkbook::new().add_sheets(1..2, "").append("sheets", sheet);
        assert_rejected(build("<sheet name='Copy' r:id='1'/>"), "two sheets share");
        assert_rejected(build("<sheet name='S1' r:id='1'/>"), "two sheets share");
        let alias = format_relationship("alias", "worksheet", "/XL\\1.XML");
        let workbook = build("<sheet name='Copy' r:id='alias'/>").append("Relationships", &alias);
        assert_rejected(workbook, "two sheets share");
    });
}

#[test]
fn zip_directory_size_is_limited() {
    capped(async {
        let build = |count| {
            let paths = (0..count).map(|index| format!("{index:0978}"));
            paths.fold(RawWorkbook::new(), |workbook, path| workbook.add_part(&path, ""))
        };
        // Each entry takes 1 KiB.
        assert_accepted(build(4000));
        assert_rejected(build(4096), "ZIP directory");
    });
}

#[test]
fn zip_entries_cannot_overlap() {
    capped(async {
        let mut archive = RawWorkbook::new().add_part("y", "").add_part("z", "").to_stored();
        let entries: Vec<_> = memchr::memmem::rfind_iter(&archive, b"PK\x01\x02").collect();
        // Copies the local header offset of entry `y` to entry `z`.
        archive.copy_within(entries[1] + 42..entries[1] + 46, entries[0] + 42);
        assert_refused(run(archive, &[]), "entries overlap");
    });
}

#[test]
fn checksum_is_verified_past_the_last_row() {
    capped(async {
        let mut archive = build_with("worksheet", &"<a/>".repeat(50_000)).to_stored();
        let offset = memchr::memmem::find(&archive, b"Rent").unwrap();
        archive[offset] = b'T';
        assert_refused(run(archive, &[]), "checksum");
    });
}

#[test]
fn understated_part_size_does_not_lift_the_limit() {
    capped(async {
        let mut archive = build_with("styleSheet", &"<a/>".repeat(1 << 21)).to_stored();
        let entry = memchr::memmem::rfind(&archive, b"xl/styles.xml").unwrap() - 46;
        let header = memchr::memmem::find(&archive, b"xl/styles.xml").unwrap() - 30;
        for offset in [entry + 24, header + 22] {
            archive[offset..offset + 4].copy_from_slice(&100_u32.to_le_bytes());
        }
        assert_refused(run(archive, &[]), "larger than its declared");
    });
}

#[test]
fn shared_string_count_is_limited() {
    capped(async {
        assert_rejected(build_with("sst", &"<si/>".repeat(4_000_001)), "4000000 shared strings");
        let overstated = "<sst count='99999999999' uniqueCount='99999999999'></sst>";
        assert_accepted(RawWorkbook::new().add_part("xl/sharedStrings.xml", overstated));
    });
}

#[test]
fn shared_string_text_is_limited() {
    capped(async {
        let strings = format_shared_string(&"x".repeat(1 << 20)).repeat(128) + "<si><t>x</t></si>";
        let workbook = RawWorkbook::new().add_part("xl/sharedStrings.xml", &strings);
        drop(strings);
        assert_rejected(workbook, "128 MiB of shared strings");
    });
}

#[test]
fn repeated_shared_string_is_counted_across_sheets() {
    capped(async {
        // Each sheet expands to 80 MB.
        let rows = format_row(&["#0"; 200].join(",")).repeat(50);
        let workbook = build_with("sst", &format_shared_string(&"x".repeat(8000)));
        assert_rejected(workbook.add_sheets(1..5, &rows), "unpacks to more than");
    });
}

#[test]
fn long_cell_is_rejected_before_its_row_is_buffered() {
    capped(async {
        let workbook = build_with("sst", &format_shared_string(&"x".repeat(7 << 20)))
            .append("sheetData", &format_row(&["#0"; 200].join(",")));
        assert_rejected(workbook, "line 3 has a cell of more than 8000 characters");
    });
}

#[test]
fn style_count_is_limited() {
    capped(async {
        let build = |count| {
            build_with("styleSheet", &format!("<cellXfs>{}</cellXfs>", "<xf/>".repeat(count)))
        };
        assert_accepted(build(250_000));
        assert_rejected(build(250_001), "more than 250000 style records");
    });
}

#[test]
fn text_copied_into_each_style_is_limited() {
    capped(async {
        let text = "0".repeat(1 << 20);
        let formats = "<xf numFmtId='200' fontId='0'/>".repeat(1000);
        for definition in [
            format!("<numFmts><numFmt numFmtId='200' formatCode=';{text}'/></numFmts>"),
            format!("<fonts><font><name val='{text}'/></font></fonts>"),
        ] {
            let styles = format!("{definition}<cellXfs>{formats}</cellXfs>");
            assert_rejected(build_with("styleSheet", &styles), "number formats and font names");
        }
    });
}

#[test]
fn defined_name_count_is_limited() {
    capped(async {
        let names = "<definedName name='n'/>".repeat(1_000_001);
        assert_rejected(build_with("workbook", &names), "more than 1000000 defined names");
    });
}

#[test]
fn relationship_count_is_limited() {
    capped(async {
        let build = |count| build_with("Relationships", &"<Relationship Id='x'/>".repeat(count));
        assert_accepted(build(19_999));
        assert_rejected(build(20_000), "more than 20000 relationships");
    });
}

#[test]
fn sheet_and_relationship_tags_are_limited() {
    capped(async {
        let target = format_relationship("long", "worksheet", &"x".repeat(1 << 20));
        let sheets: String =
            (0..1000).map(|index| format!("<sheet name='{index}' r:id='long'/>")).collect();
        let workbook = build_with("Relationships", &target).append("sheets", &sheets);
        assert_rejected(workbook, "4096 bytes in a relationship");
        let sheet = format!("<sheet name='{}' state='hidden' r:id='0'/>", "x".repeat(1024));
        assert_rejected(build_with("sheets", &sheet), "1024 bytes in a sheet's declaration");
    });
}

#[test]
fn metadata_size_is_limited() {
    capped(async {
        let theme = format!("<!--{}-->", "x".repeat(1 << 20)).repeat(64);
        let workbook = RawWorkbook::new().add_part("xl/theme/theme1.xml", &theme);
        assert_rejected(workbook, "64 MiB of metadata");
    });
}

#[test]
fn xml_token_and_value_sizes_are_limited() {
    capped(async {
        let megabyte = "x".repeat(1 << 20);
        assert_accepted(build_with("sheetData", &format!("<!--{}-->", megabyte.repeat(7))));
        let fragments = format!("{megabyte}&amp;").repeat(8);
        for (element, xml) in [
            ("sheetData", format!("<!--{}-->", megabyte.repeat(8))),
            ("sheetData", format!("<row a='{}'/>", format!("{megabyte}></row>").repeat(8))),
            ("sheetData", format_row(&fragments)),
            ("sheetData", format!("<row><c><is><t>{fragments}</t></is></c></row>")),
            ("sst", format!("<si>{}</si>", format!("<r><t>{megabyte}</t></r>").repeat(8))),
            ("workbook", format!("<definedName name='n'>{fragments}</definedName>")),
        ] {
            assert_rejected(build_with(element, &xml), "8 MiB in one XML token or value");
        }
        // The mismatched end tag would hide the rest of the value from that limit.
        let unbalanced = build_with("sst", "<si><t>a</si><si>b</t></si>");
        assert_rejected(unbalanced, "cannot be opened");
    });
}

#[test]
fn xml_depth_and_name_length_are_limited() {
    capped(async {
        let build = |depth| build_with("sheetData", &("<a>".repeat(depth) + &"</a>".repeat(depth)));
        assert_accepted(build(98));
        assert_rejected(build(99), "100 levels of XML");
        let build = |length| build_with("sheetData", &format!("<{}/>", "a".repeat(length)));
        assert_accepted(build(1024));
        assert_rejected(build(1025), "1024 bytes in an XML name");
    });
}

#[test]
fn limits_apply_far_into_a_large_sheet() {
    capped(async {
        let rows: String = (2..5000)
            .map(|index| format_row(&format!("R{index},2026-10,DE,CC,Rent,1,1,EUR,VALID")))
            .collect();
        let read = results(build_with("sheetData", &rows).to_deflated(), &[]);
        assert_eq!(read["totals"]["EUR"]["actual"], "4999.00");
        assert_rejected(build_with("sheetData", &(rows + &"<a>".repeat(99))), "100 levels of XML");
    });
}

#[test]
fn record_name_text_is_limited() {
    capped(async {
        let rows = format_row("#0,2026-10,DE,CC,Rent,1,1,EUR,VALID").repeat(17_000);
        let workbook =
            build_with("sst", &format_shared_string(&"X".repeat(8000))).append("sheetData", &rows);
        assert_rejected(workbook, "128 MiB of record ids");
    });
}

#[test]
fn parser_error_does_not_repeat_a_long_value() {
    capped(async {
        let cell = format!("<row><c t='b'><v>{}</v></c></row>", "x".repeat(1 << 20));
        let output = run(build_with("sheetData", &cell).to_stored(), &[]);
        assert!(output.stderr.len() < 1000, "{} bytes", output.stderr.len());
        assert_refused(output, "cannot be opened");
    });
}
