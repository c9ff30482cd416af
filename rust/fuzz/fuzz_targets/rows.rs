//! Any text gives rows or an error, as CSV, JSON or fastText; and a table's copy loses no line.
#![no_main]

use scantly_fuzz::formats::delimited::{Dialect, NewCells, RowSplitter, with_cells};
use scantly_fuzz::formats::{Limit, fasttext, json::RecordScanner, lines::LineCutter};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let limit = || Limit { most: 200, above: String::new() };
    let Ok(Some((_, block))) = LineCutter::new(limit()).push(Some(text)) else { return };
    let _ = fasttext::read(&block, 1);
    let _ = RecordScanner::new(limit(), limit()).push(Some(&block));
    for has_escapes in [false, true] {
        let dialect = Dialect { separator: ',', has_quotes: true, has_escapes };
        let Ok(found) = RowSplitter::new(dialect, true, limit()).push(Some(&block)) else { return };
        let rows = found.rows.iter().map(|row| (row.0, vec![Some("a".into())])).collect();
        let copy = with_cells(text, dialect, dialect, &NewCells { places: vec![None], rows });
        assert_eq!(copy.matches('\n').count(), text.matches('\n').count());
    }
});
