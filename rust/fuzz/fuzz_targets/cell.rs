//! Any text is a number, a list or neither.
#![no_main]

use scantly_fuzz::formats::{lists, numbers, tags, workbook::shown};

libfuzzer_sys::fuzz_target!(|cell: &str| {
    for decimal_comma in [false, true] {
        assert!(numbers::read(cell, decimal_comma).is_none_or(|value| !value.is_infinite()));
    }
    assert!(lists::read(cell).is_none_or(|list| list.items.len() <= cell.len()));
    let _ = (tags::read(cell), shown::text(cell), shown::number(-999.995, cell));
});
