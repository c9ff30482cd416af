//! Any bytes give an error or content, and the same one wherever the input is cut.
#![no_main]

use scantly_fuzz::formats::bzip2::Decoder;

fn decode(pieces: [&[u8]; 2]) -> Option<Vec<u8>> {
    let (mut decoder, mut content) = (Decoder::default(), Vec::new());
    for piece in pieces {
        decoder.feed(piece);
        while let Some(block) = decoder.next_block().ok()? {
            content.extend(block);
        }
    }
    decoder.is_finished().then_some(content)
}

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let (start, rest) = input.split_at(input.len() / 2);
    if let Some(content) = decode([input, &[]]) {
        assert_eq!(decode([start, rest]), Some(content));
    }
});
