//! Any text gives an error or sound matrices, as LIBSVM and as Extreme Classification rows.
#![no_main]

use scantly_fuzz::formats::svmlight::{Options, read};

const OPTIONS: [Options; 3] = [
    Options { index_base: 0, index_end: usize::MAX, n_tags: None },
    Options { index_base: 1, index_end: 1 << 28, n_tags: None },
    Options { index_base: 0, index_end: 100, n_tags: Some(100) },
];

libfuzzer_sys::fuzz_target!(|text: &str| {
    for options in OPTIONS {
        let Ok(rows) = read(text, 1, options, "too large") else { continue };
        rows.features.assert_in_range();
        rows.tags.assert_in_range();
        assert!(rows.features.n_cols + options.index_base <= options.index_end);
        assert_eq!(rows.features.n_rows(), rows.tags.n_rows());
        assert!(rows.features.entries.iter().all(|entry| entry.1.is_finite()));
        let mut names = rows.tag_lists.iter().flatten();
        assert!(names.all(|name| !name.is_empty() && !name.contains([',', ':'])));
    }
});
