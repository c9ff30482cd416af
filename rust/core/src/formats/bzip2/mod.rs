//! A bzip2 decoder.
//!
//! With libbz2, nine tenths of the time to read a compressed ARFF file is spent waiting for
//! memory, one byte at a time. [`unsort`] avoids that, and is the reason for this module.

mod symbols;
mod unsort;

use symbols::Bits;

const BLOCK_MARK: u64 = 0x3141_5926_5359;
const END_MARK: u64 = 0x1772_4538_5090;
/// No sound block is this long.
const LONGEST_BLOCK: usize = 1 << 23;

/// Why the data is damaged.
pub type Damage = &'static str;

/// Takes a file of one or more streams in pieces, and gives back a block at a time.
#[derive(Default)]
pub struct Decoder {
    input: Vec<u8>,
    /// In bits, from the start of `input`.
    position: usize,
    /// The block size and the running checksum, while within a stream.
    stream: Option<(usize, u32)>,
    table: Vec<u32>,
}

impl Decoder {
    pub fn feed(&mut self, bytes: &[u8]) {
        self.input.drain(..self.position / 8);
        self.position %= 8;
        self.input.extend_from_slice(bytes);
    }

    pub fn unread_bytes(&self) -> usize {
        self.input.len() - self.position / 8
    }

    /// Whether a file may end here.
    pub fn is_finished(&self) -> bool {
        self.stream.is_none() && self.input[self.position / 8..].iter().all(|&byte| byte == 0)
    }

    /// The content of the next block, or `None` if that takes more input.
    pub fn next_block(&mut self) -> Result<Option<Vec<u8>>, Damage> {
        while !self.is_finished() {
            let mut bits = Bits::new(&self.input, self.position);
            let step = read_part(&mut bits, self.stream, &mut self.table);
            if bits.ran_out() {
                let may_wait = self.unread_bytes() < LONGEST_BLOCK;
                return if may_wait { Ok(None) } else { Err("a block never ends") };
            }
            let (stream, content) = step?;
            (self.stream, self.position) = (stream, bits.position());
            if content.is_some() {
                return Ok(content);
            }
        }
        // Only padding is left.
        self.position = 8 * self.input.len();
        Ok(None)
    }
}

type Step = (Option<(usize, u32)>, Option<Vec<u8>>);

/// Reads a stream's header, a block or a stream's end.
fn read_part(
    bits: &mut Bits,
    stream: Option<(usize, u32)>,
    table: &mut Vec<u32>,
) -> Result<Step, Damage> {
    let Some((block_size, running)) = stream else {
        return match bits.take(32).to_be_bytes() {
            [b'B', b'Z', b'h', level @ b'1'..=b'9'] => {
                Ok((Some((usize::from(level - b'0') * 100_000, 0)), None))
            }
            _ => Err("a stream has no header"),
        };
    };
    let mark = u64::from(bits.take(24)) << 24 | u64::from(bits.take(24));
    let expected = bits.take(32);
    if mark == END_MARK {
        bits.skip_to_byte();
        return if expected == running { Ok((None, None)) } else { Err("wrong checksum") };
    }
    if mark != BLOCK_MARK || bits.take(1) == 1 {
        return Err("a block has an unknown header");
    }
    let origin = bits.take(24) as usize;
    symbols::read_block(bits, block_size, table)?;
    if bits.ran_out() || origin >= table.len() {
        return Err("a block starts outside itself");
    }
    let content = expand_runs(&unsort::unsort(table, origin));
    if checksum(&content) != expected {
        return Err("wrong checksum");
    }
    Ok((Some((block_size, running.rotate_left(1) ^ expected)), Some(content)))
}

/// Four equal bytes are followed by a count of further ones.
fn expand_runs(mut rest: &[u8]) -> Vec<u8> {
    let mut content = Vec::with_capacity(rest.len());
    let is_run = |five: &[u8]| five[..4] == [five[0]; 4];
    while let Some(start) = rest.windows(5).position(is_run) {
        content.extend_from_slice(&rest[..start + 4]);
        content.resize(content.len() + usize::from(rest[start + 4]), rest[start]);
        rest = &rest[start + 5..];
    }
    content.extend_from_slice(rest);
    content
}

/// Row k holds the CRC of each byte followed by k zero bytes.
static CRC_TABLES: [[u32; 256]; 8] = {
    let mut tables = [[0; 256]; 8];
    let mut byte = 0;
    while byte < 256 {
        let (mut crc, mut bit) = ((byte as u32) << 24, 0);
        while bit < 64 {
            crc = (crc << 1) ^ ((crc >> 31) * 0x04c1_1db7);
            tables[bit / 8][byte] = crc;
            bit += 1;
        }
        byte += 1;
    }
    tables
};

/// CRC-32 with the most significant bit first, eight bytes at a time.
fn checksum(content: &[u8]) -> u32 {
    let (words, rest) = content.as_chunks::<8>();
    let crc = words.iter().fold(!0, |crc: u32, &word| {
        let bytes = (u64::from_be_bytes(word) ^ u64::from(crc) << 32).to_le_bytes();
        bytes.iter().zip(&CRC_TABLES).fold(0, |sum, (&byte, table)| sum ^ table[usize::from(byte)])
    });
    !rest
        .iter()
        .fold(crc, |crc, &byte| crc << 8 ^ CRC_TABLES[0][usize::from(byte ^ (crc >> 24) as u8)])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn checksum_gives_the_check_value_of_crc_32_bzip2() {
        assert_eq!(checksum(b"123456789"), 0xfc89_1918);
    }

    #[test]
    fn a_count_follows_four_equal_bytes() {
        assert_eq!(expand_runs(b"abbbb\x02bbbb\0ccc"), b"abbbbbbbbbbccc");
    }
}
