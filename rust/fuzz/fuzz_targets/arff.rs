//! Any text, read with any roles, gives an error or sound matrices. The first line picks the roles.
#![no_main]

use scantly_fuzz::formats::arff::{Header, Reader, Role};

const ROLES: [Role; 5] = [Role::Tag, Role::Class, Role::Feature, Role::Text, Role::Skip];

libfuzzer_sys::fuzz_target!(|input: &str| {
    let Some((choices, text)) = input.split_once('\n') else { return };
    let mut header = Header::default();
    let Ok(Some(n_lines)) = header.read(text, 1) else { return };
    let choices = choices.bytes().map(|byte| ROLES[usize::from(byte) % ROLES.len()]);
    let roles: Vec<Role> =
        choices.chain(std::iter::repeat(Role::Feature)).take(header.attributes.len()).collect();
    let Ok(reader) = Reader::new(&header.attributes, &roles, n_lines) else { return };
    let data = text.splitn(n_lines + 1, '\n').nth(n_lines).unwrap_or("");
    let Ok(rows) = reader.read(data, n_lines + 1) else { return };

    rows.features.assert_in_range();
    rows.tags.assert_in_range();
    let n_rows = rows.features.n_rows();
    assert_eq!(rows.tags.n_rows(), n_rows);
    assert!(rows.texts.iter().all(|texts| texts.len() == n_rows));
    assert!(rows.features.entries.iter().all(|entry| !entry.1.is_infinite()));

    // Where the blocks are cut must not matter.
    let apart = data.split_inclusive('\n').map(|line| reader.read(line, 1).expect("it was read"));
    let n_entries: usize = apart.map(|rows| rows.features.entries.len()).sum();
    assert_eq!(n_entries, rows.features.entries.len());
});
