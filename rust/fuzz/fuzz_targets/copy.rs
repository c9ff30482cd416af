//! Any bytes are a Parquet file, a sheet's XML or an error.
#![no_main]

use scantly_fuzz::formats::{parquet, workbook::sheet::Sheet};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let _ = parquet::joined(bytes, bytes, &[1], &parquet::Metadata::new());
    let _ = Sheet::parse(String::from_utf8_lossy(bytes).into()).map(|sheet| sheet.width(1));
});
