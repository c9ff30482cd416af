//! Inverts the Burrows-Wheeler transform.
//!
//! The text is a linked list scattered over megabytes, so each step along it misses the cache.
//! Cutting the list into stretches and following many at once lets those misses overlap.

use std::ops::Range;

/// A stretch begins at every entry whose index is a multiple of this, and at the text's start.
const SPACING: usize = 512;
const WALKERS: usize = 24;

#[derive(Clone, Default)]
struct Stretch {
    walker: usize,
    bytes: Range<usize>,
    following: usize,
}

/// `table` holds the sorted block, one byte to an entry; the text is row `origin`.
pub fn unsort(table: &mut [u32], origin: usize) -> Vec<u8> {
    link(table);
    let start = (table[origin] >> 8) as usize;
    // The stretch at the text's start comes last. If a regular one begins there too, it serves.
    let last = table.len().div_ceil(SPACING);
    let stretch_at = |entry: usize| match entry % SPACING {
        0 => Some(entry / SPACING),
        _ => (entry == start).then_some(last),
    };
    let mut stretches = vec![Stretch::default(); last + 1];
    let mut waiting = (0..last).map(|stretch| (stretch, stretch * SPACING)).chain([(last, start)]);
    let mut walkers: Vec<_> = waiting.by_ref().take(WALKERS).enumerate().collect();
    let mut trails = vec![Vec::new(); walkers.len()];
    let mut trail_starts = [0; WALKERS];
    while !walkers.is_empty() {
        walkers.retain_mut(|(walker, (stretch, entry))| {
            let (trail, link) = (&mut trails[*walker], table[*entry]);
            trail.push(link as u8);
            *entry = (link >> 8) as usize;
            let Some(following) = stretch_at(*entry) else { return true };
            let bytes = std::mem::replace(&mut trail_starts[*walker], trail.len())..trail.len();
            stretches[*stretch] = Stretch { walker: *walker, bytes, following };
            waiting.next().map(|next| (*stretch, *entry) = next).is_some()
        });
    }

    // A periodic text is a short loop, which this goes round until the text is whole.
    let (mut text, mut stretch) = (Vec::with_capacity(table.len()), &stretches[last]);
    while text.len() < table.len() {
        text.extend_from_slice(&trails[stretch.walker][stretch.bytes.clone()]);
        stretch = &stretches[stretch.following];
    }
    text.truncate(table.len());
    text
}

/// Puts the index of each entry's successor above its byte.
fn link(table: &mut [u32]) {
    let mut places = [0; 256];
    table.iter().for_each(|&entry| places[usize::from(entry as u8)] += 1);
    places.iter_mut().fold(0, |start, place| start + std::mem::replace(place, start));
    for index in 0..table.len() {
        let place = &mut places[usize::from(table[index] as u8)];
        table[*place] |= (index as u32) << 8;
        *place += 1;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_undoes_sorting_the_rotations() {
        let mut random = fastrand::Rng::with_seed(1);
        let long: Vec<u8> = (0..3000).map(|_| random.u8(..4)).collect();
        for text in [&b"a"[..], b"banana", b"abababab", &long] {
            let rotation = |start: &usize| [&text[*start..], &text[..*start]].concat();
            let mut starts: Vec<usize> = (0..text.len()).collect();
            starts.sort_by_cached_key(rotation);
            let last = |start: &usize| u32::from(text[(start + text.len() - 1) % text.len()]);
            let mut table: Vec<u32> = starts.iter().map(last).collect();
            assert_eq!(unsort(&mut table, starts.iter().position(|&s| s == 0).unwrap()), text);
        }
    }
}
