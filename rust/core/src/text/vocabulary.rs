//! Finds the terms of a corpus, and counts them in texts.

use foldhash::{HashMap, HashMapExt};

use super::terms::{Splitter, Unit, key};
use super::weighting::{Weighting, damped, length, stress_opening};
use crate::context::ranges;
use crate::error::check_size;
use crate::{Context, CsrBuf, Result};

/// In the order of the keys, which is that of the columns.
pub struct Vocabulary {
    pub keys: Vec<u64>,
    pub n_texts: Vec<u32>,
    /// UTF-8, with a line feed between terms.
    pub terms: Vec<u8>,
}

struct Seen {
    n_texts: u32,
    last_text: u32,
    /// Where the term is spelled, in which task's buffer.
    spelling: (u32, usize),
}

/// The `most` commonest terms among those in `least` texts or more.
pub fn build(
    texts: &[&str],
    unit: Unit,
    least: u32,
    most: usize,
    context: &Context,
) -> Result<Vocabulary> {
    let shares = (0..).zip(ranges(texts.len(), texts.len().div_ceil(context.threads())));
    let parts = context.map(shares, |(task, rows)| {
        let (mut seen, mut spellings) = (HashMap::<u64, Seen>::new(), String::new());
        let mut splitter = Splitter::default();
        for (row, text) in (1..).zip(&texts[rows]) {
            context.check()?;
            splitter.visit(text, unit, |term, _| {
                let entry = seen.entry(key(term)).or_insert_with(|| {
                    let spelling = (task, spellings.len());
                    spellings.extend(term.iter().chain(&['\n']));
                    Seen { n_texts: 0, last_text: 0, spelling }
                });
                entry.n_texts += u32::from(std::mem::replace(&mut entry.last_text, row) != row);
            });
        }
        Ok((seen, spellings))
    })?;
    let (tables, spellings): (Vec<_>, Vec<_>) = parts.into_iter().unzip();
    let merged = tables.into_iter().reduce(|mut all, part| {
        for (key, seen) in part {
            all.entry(key).and_modify(|known| known.n_texts += seen.n_texts).or_insert(seen);
        }
        all
    });
    let mut kept: Vec<_> = merged.into_iter().flatten().filter(|t| t.1.n_texts >= least).collect();
    if kept.len() > most {
        kept.select_nth_unstable_by_key(most, |(key, seen)| (u32::MAX - seen.n_texts, *key));
        kept.truncate(most);
    }
    kept.sort_unstable_by_key(|term| term.0);
    let spell = |(_, Seen { spelling: (task, start), .. }): &(u64, Seen)| {
        spellings[*task as usize][*start..].split('\n').next().unwrap_or_default()
    };
    Ok(Vocabulary {
        keys: kept.iter().map(|term| term.0).collect(),
        n_texts: kept.iter().map(|term| term.1.n_texts).collect(),
        terms: kept.iter().map(spell).collect::<Vec<_>>().join("\n").into_bytes(),
    })
}

/// Where `key` is. Keys are spread evenly, so its size says nearly where to look.
#[inline(always)]
fn find(keys: &[u64], key: u64) -> Option<usize> {
    let share = |distance: u64| ((u128::from(distance) * keys.len() as u128) >> 64) as usize;
    let mut place = share(key);
    for _ in 0..2 {
        let here = *keys.get(place)?;
        let step = share(here.abs_diff(key));
        place = if here < key {
            (place + step).min(keys.len() - 1)
        } else {
            place.saturating_sub(step)
        };
    }
    while place > 0 && keys[place] > key {
        place -= 1;
    }
    while place + 1 < keys.len() && keys[place] < key {
        place += 1;
    }
    (keys[place] == key).then_some(place)
}

/// Unit rows of the terms' weights. Unknown terms count towards a row's length, so that a new text
/// is weighed as a held-out one was. Terms whose idf is 0 are left out.
pub fn vectorise(
    texts: &[&str],
    unit: Unit,
    keys: &[u64],
    weighting: Weighting,
    context: &Context,
) -> Result<CsrBuf<f32>> {
    let Weighting { idf, unknown_idf, opening } = weighting;
    check_size("the idf", idf.len(), keys.len())?;
    // A table is quicker than a search, but filling it takes as long as a few bytes of text a key.
    let many = texts.iter().map(|text| text.len()).sum::<usize>() > 16 * keys.len();
    let table = many.then(|| keys.iter().copied().zip(0_u32..).collect::<HashMap<_, _>>());
    let column_of = |key| match &table {
        Some(table) => table.get(&key).map(|&column| column as usize),
        None => find(keys, key),
    };
    let parts = context.map(ranges(texts.len(), 512), |rows| {
        let (mut splitter, mut part) = (Splitter::default(), CsrBuf::new(keys.len()));
        let (mut found, mut known, mut unknown) = (Vec::new(), Vec::new(), Vec::new());
        let (mut values, mut places) = (Vec::new(), Vec::new());
        for text in &texts[rows] {
            splitter.visit(text, unit, |term, place| found.push((key(term), place as u32)));
            for (key, place) in found.drain(..) {
                match column_of(key) {
                    // One number sorts faster than a pair.
                    Some(column) => known.push((column as u64) << 32 | u64::from(place)),
                    None => unknown.push((key, place)),
                }
            }
            let mut kept = 0;
            for at in 0..known.len() {
                known[kept] = known[at];
                kept += usize::from(idf[(known[at] >> 32) as usize] != 0.0);
            }
            known.truncate(kept);
            known.sort_unstable();
            unknown.sort_unstable();
            let start = part.values.len();
            for run in known.chunk_by(|a, b| a >> 32 == b >> 32) {
                let column = (run[0] >> 32) as usize;
                part.push(column, 0.0);
                values.push(damped(run.len() as f32) * idf[column]);
                places.push(run[0] as u32);
            }
            for run in unknown.chunk_by(|a, b| a.0 == b.0) {
                values.push(damped(run.len() as f32) * unknown_idf);
                places.push(run[0].1);
            }
            stress_opening(&mut values, &places, opening);
            let scale = length(values.iter().copied()).recip();
            part.values[start..].iter_mut().zip(&values).for_each(|(out, v)| *out = v * scale);
            part.end_row();
            known.clear();
            unknown.clear();
            values.clear();
            places.clear();
        }
        Ok(part)
    })?;
    Ok(CsrBuf::stack(keys.len(), parts))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn find_agrees_with_binary_search() {
        let mut random = fastrand::Rng::with_seed(0);
        for size in [0, 1, 2, 5000] {
            let mut keys: Vec<u64> = (0..size).map(|_| random.u64(..)).collect();
            keys.sort_unstable();
            for key in keys.iter().copied().chain([0, 7, u64::MAX / 2, u64::MAX]) {
                assert_eq!(find(&keys, key), keys.binary_search(&key).ok());
            }
        }
    }
}
