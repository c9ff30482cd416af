//! A number for a text's words, whatever the spaces between them.
//!
//! Model files and journals hold these numbers, so how they are made must never change.

use crate::formats::is_space;
use crate::{Context, Result};

const TEXTS_A_TASK: usize = 256;

/// The 8-byte BLAKE2b of each UTF-8 text's words, with one space between them.
pub fn digests(texts: &[&[u8]], context: &Context) -> Result<Vec<u64>> {
    let parts = context.map(texts.chunks(TEXTS_A_TASK), |texts| {
        let mut joined = Vec::new();
        Ok(Vec::from_iter(texts.iter().map(|text| digest(text, &mut joined))))
    })?;
    Ok(parts.concat())
}

fn digest(text: &[u8], joined: &mut Vec<u8>) -> u64 {
    joined.clear();
    for word in String::from_utf8_lossy(text).split(is_space).filter(|word| !word.is_empty()) {
        joined.extend_from_slice(word.as_bytes());
        joined.push(b' ');
    }
    joined.pop();
    let mut bytes = [0; 8];
    bytes.copy_from_slice(blake2b_simd::Params::new().hash_length(8).hash(joined).as_bytes());
    u64::from_le_bytes(bytes)
}
