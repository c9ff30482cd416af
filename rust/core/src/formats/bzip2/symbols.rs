//! The Huffman, zero-run and move-to-front coding of a bzip2 block.

use super::Damage;

const LONGEST_CODE: usize = 20;
/// Codes up to this length are found with one look-up.
const QUICK_BITS: usize = 10;
/// How many symbols in a row share a code.
const GROUP: usize = 50;

/// Reads zeros beyond its input, so that the end needs checking only now and then.
pub struct Bits<'a> {
    input: &'a [u8],
    position: usize,
}

impl<'a> Bits<'a> {
    pub fn new(input: &'a [u8], position: usize) -> Self {
        Self { input, position }
    }

    pub fn position(&self) -> usize {
        self.position
    }

    pub fn ran_out(&self) -> bool {
        self.position > 8 * self.input.len()
    }

    pub fn skip_to_byte(&mut self) {
        self.position = self.position.next_multiple_of(8);
    }

    /// From 1 to 32 bits.
    #[inline]
    pub fn take(&mut self, count: usize) -> u32 {
        let value = self.peek(count);
        self.position += count;
        value
    }

    #[inline]
    fn peek(&self, count: usize) -> u32 {
        let rest = self.input.get(self.position / 8..).unwrap_or_default();
        let word = match rest.first_chunk() {
            Some(&word) => word,
            None => std::array::from_fn(|i| rest.get(i).copied().unwrap_or(0)),
        };
        (u64::from_be_bytes(word) << (self.position % 8) >> (64 - count)) as u32
    }
}

/// A canonical Huffman code.
struct Code {
    /// Each code word, padded to the longest length, with its length and its symbol; rising.
    words: Vec<(u32, u8, u16)>,
    /// The length and the symbol for each prefix. The length is 0 if the word is longer.
    quick: Vec<(u8, u16)>,
}

impl Code {
    fn read(bits: &mut Bits, n_symbols: usize) -> Result<Self, Damage> {
        let (mut words, mut length) = (Vec::with_capacity(n_symbols), bits.take(5) as u8);
        for symbol in 0..n_symbols as u16 {
            while (1..=LONGEST_CODE as u8).contains(&length) && bits.take(1) == 1 {
                length = if bits.take(1) == 0 { length + 1 } else { length - 1 };
            }
            if !(1..=LONGEST_CODE as u8).contains(&length) {
                return Err("a code has an impossible length");
            }
            words.push((0, length, symbol));
        }
        words.sort_unstable();
        let (mut quick, mut next) = (Vec::with_capacity(1 << QUICK_BITS), 0);
        for (word, length, symbol) in &mut words {
            *word = next;
            next += 1 << (LONGEST_CODE - usize::from(*length));
            if usize::from(*length) <= QUICK_BITS {
                quick.resize(next as usize >> (LONGEST_CODE - QUICK_BITS), (*length, *symbol));
            }
        }
        quick.resize(1 << QUICK_BITS, (0, 0));
        Ok(Self { words, quick })
    }

    /// An unsound code gives some symbol, and the block's checksum then fails.
    #[inline]
    fn symbol(&self, bits: &mut Bits) -> usize {
        let ahead = bits.peek(LONGEST_CODE);
        let (mut length, mut symbol) = self.quick[ahead as usize >> (LONGEST_CODE - QUICK_BITS)];
        if length == 0 {
            (_, length, symbol) = self.words[self.words.partition_point(|w| w.0 <= ahead) - 1];
        }
        bits.position += usize::from(length);
        symbol.into()
    }
}

/// Fills `block` with the sorted block's bytes, one to an entry.
pub fn read_block(bits: &mut Bits, most: usize, block: &mut Vec<u32>) -> Result<(), Damage> {
    let mut recent = used_bytes(bits);
    let (n_codes, n_groups) = (bits.take(3) as usize, bits.take(15));
    if recent.is_empty() || !(2..=6).contains(&n_codes) {
        return Err("a block has no codes");
    }
    let mut order = [0, 1, 2, 3, 4, 5];
    let choices = (0..n_groups).map(|_| {
        let place = (0..n_codes).find(|_| bits.take(1) == 0).ok_or("an unknown code is chosen")?;
        Ok(move_to_front(&mut order, place))
    });
    let choices: Vec<u8> = choices.collect::<Result<_, Damage>>()?;
    let end_symbol = recent.len() + 1;
    let codes = (0..n_codes).map(|_| Code::read(bits, end_symbol + 1));
    let codes: Vec<Code> = codes.collect::<Result<_, _>>()?;

    block.clear();
    let mut run_weight = 1;
    for choice in choices {
        let code = &codes[usize::from(choice)];
        for _ in 0..GROUP {
            match code.symbol(bits) {
                // These two are the digits of a run's length, least significant first.
                digit @ (0 | 1) if block.len() + (run_weight << digit) <= most => {
                    block.resize(block.len() + (run_weight << digit), recent[0].into());
                    run_weight *= 2;
                }
                symbol if symbol == end_symbol => return Ok(()),
                symbol @ 2.. if block.len() < most => {
                    block.push(move_to_front(&mut recent, symbol - 1).into());
                    run_weight = 1;
                }
                _ => return Err("a block is too long"),
            }
        }
    }
    Err("a block never ends")
}

fn used_bytes(bits: &mut Bits) -> Vec<u8> {
    let ranges = bits.take(16);
    (0..=255_u8).filter(|byte| ranges << (byte / 16) & 0x8000 != 0 && bits.take(1) == 1).collect()
}

#[inline]
fn move_to_front(list: &mut [u8], place: usize) -> u8 {
    let value = list[place];
    list.copy_within(..place, 1);
    list[0] = value;
    value
}
