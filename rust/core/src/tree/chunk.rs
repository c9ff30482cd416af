//! Pruned linear models with up to 63 outputs each: a group's tags, or some of the root's groups.

use std::ops::Range;

use crate::error::check_size;
use crate::matrix::Lanes;
use crate::ridge::Problem;
use crate::ridge::coordinate::{Stopping, descend};
use crate::ridge::descent::{Block, Design};
use crate::{Context, Csr, Error, Result, simd};

pub const LANES: usize = 64;
/// The descent keeps one lane for the intercept.
pub const OUTPUTS: usize = LANES - 1;
pub type Scores = [f32; LANES];

/// Unpacking a chunk pays once the rows have this many entries for each of its features.
const ENTRIES_TO_UNPACK: f64 = 0.25;

/// One model: for each of its rising `features`, `counts` (lane, value) pairs.
pub struct ChunkBuf {
    pub features: Vec<u32>,
    pub counts: Vec<u8>,
    pub lanes: Vec<u8>,
    pub values: Vec<f32>,
    pub intercept: Vec<f32>,
}

/// Fits the columns `outputs` of Y on the given `rows`, and drops weights below `smallest`.
pub fn fit(
    problem: Problem<f32>,
    rows: &[u32],
    outputs: Range<usize>,
    stopping: Stopping,
    smallest: f32,
    context: &Context,
) -> Result<ChunkBuf> {
    problem.check()?;
    if outputs.len() > OUTPUTS || rows.iter().any(|&row| row as usize >= problem.x.n_rows()) {
        return Err(Error::Structure("a group of the tag tree is out of range".into()));
    }
    let design = Design::<f32>::new(&problem, rows, context)?;
    let lane_of = |tag| outputs.contains(&tag).then(|| tag - outputs.start);
    let room = &mut Vec::new();
    let mut block = Block::<f32, LANES>::new(&design, &problem, lane_of, room)?;
    descend(&mut block, rows.len(), stopping, context)?;
    let intercept = block.intercept();
    // Features come in no fixed order, so their kept weights are gathered first and sorted after.
    let (mut found, mut pairs) = (Vec::new(), Vec::new());
    simd::dispatch(
        #[inline(always)]
        || {
            block.visit_weights(
                &intercept,
                #[inline(always)]
                |feature, weights| {
                    let mut kept = 0_u64;
                    for (lane, weight) in weights.iter().enumerate() {
                        kept |= u64::from(weight.abs() >= smallest) << lane;
                    }
                    kept &= (1 << outputs.len()) - 1;
                    if kept != 0 {
                        found.push((feature as u32, kept.count_ones() as u8, pairs.len()));
                    }
                    while kept != 0 {
                        let lane = kept.trailing_zeros() as usize;
                        pairs.push((lane as u8, weights[lane]));
                        kept &= kept - 1;
                    }
                },
            );
        },
    );
    found.sort_by_key(|&(feature, ..)| feature);
    let (features, counts) = found.iter().map(|&(feature, count, _)| (feature, count)).unzip();
    let (mut lanes, mut values) =
        (Vec::with_capacity(pairs.len()), Vec::with_capacity(pairs.len()));
    for &(_, count, start) in &found {
        let own = &pairs[start..][..count.into()];
        lanes.extend(own.iter().map(|pair| pair.0));
        values.extend(own.iter().map(|pair| pair.1));
    }
    let mut intercept = intercept.to_vec();
    intercept[outputs.len()..].fill(0.0);
    Ok(ChunkBuf { features, counts, lanes, values, intercept })
}

/// Many chunks end to end. Checking all of it would cost more than scoring one row, so each
/// access is checked instead, and what is out of range counts as absent.
#[derive(Clone, Copy)]
pub struct Chunks<'a> {
    /// Where each chunk's features start, and the end.
    pub starts: &'a [u32],
    pub features: &'a [u32],
    /// Where each feature's weights start, and the end.
    pub offsets: &'a [u32],
    pub lanes: &'a [u8],
    pub values: &'a [f32],
    pub intercepts: &'a [Scores],
}

/// Buffers for unpacking one chunk after another.
#[derive(Default)]
pub struct Workspace {
    places: Vec<u32>,
    table: Option<Lanes<f32, LANES>>,
}

fn span(bounds: &[u32], index: usize) -> Range<usize> {
    bounds.get(index..index + 2).map_or(0..0, |pair| pair[0] as usize..pair[1] as usize)
}

/// Whether the spans between `bounds` cover `0..end`, in order.
pub(super) fn tiles(bounds: &[u32], end: usize) -> bool {
    bounds.first() == Some(&0) && bounds.last() == Some(&(end as u32)) && bounds.is_sorted()
}

pub(super) fn inconsistent() -> Error {
    Error::Format("the tag tree is inconsistent".into())
}

impl Chunks<'_> {
    pub fn check(&self, n_chunks: usize) -> Result<()> {
        check_size("the tree's chunks", self.intercepts.len(), n_chunks)?;
        check_size("the tree's chunk bounds", self.starts.len(), n_chunks + 1)
    }

    /// Checks all of it, as for a model that was read from a file.
    pub fn verify(&self, n_chunks: usize) -> Result<()> {
        self.check(n_chunks)?;
        let sound = tiles(self.starts, self.features.len())
            && self.offsets.len() == self.features.len() + 1
            && tiles(self.offsets, self.lanes.len())
            && self.lanes.iter().all(|&lane| usize::from(lane) < OUTPUTS);
        if sound { Ok(()) } else { Err(inconsistent()) }
    }

    /// The weight of one feature in one lane of a chunk; 0 if it was pruned.
    pub fn weight(&self, chunk: usize, lane: usize, feature: u32) -> f32 {
        let slots = span(self.starts, chunk);
        let features = self.features.get(slots.clone()).unwrap_or_default();
        let Ok(place) = features.binary_search(&feature) else { return 0.0 };
        self.weights(slots.start + place).find(|pair| pair.0 == lane).map_or(0.0, |pair| pair.1)
    }

    #[inline(always)]
    fn weights(&self, slot: usize) -> impl Iterator<Item = (usize, f32)> {
        let span = span(self.offsets, slot);
        let lanes = self.lanes.get(span.clone()).unwrap_or_default();
        let values = self.values.get(span).unwrap_or_default();
        lanes.iter().zip(values).map(|(&lane, &value)| (usize::from(lane) % LANES, value))
    }

    /// One chunk's scores for `rows`. Both ways of adding give the same bits.
    pub fn score(
        &self,
        chunk: usize,
        x: Csr<f32>,
        rows: &[u32],
        workspace: &mut Workspace,
    ) -> Result<Vec<Scores>> {
        let slots = span(self.starts, chunk);
        let features = self.features.get(slots.clone()).unwrap_or_default();
        let mut scores = vec![self.intercepts[chunk]; rows.len()];
        let entries: usize = rows.iter().map(|&row| x.row(row as usize).0.len()).sum();
        if entries as f64 <= ENTRIES_TO_UNPACK * features.len() as f64 {
            for (&row, sums) in rows.iter().zip(&mut scores) {
                for (feature, value) in x.entries(row as usize) {
                    if let Ok(place) = features.binary_search(&(feature as u32)) {
                        self.weights(slots.start + place)
                            .for_each(|(lane, w)| sums[lane] += value * w);
                    }
                }
            }
            return Ok(scores);
        }
        // Only the features that the rows use are unpacked. Place 0 holds zeros for the others.
        const WANTED: u32 = u32::MAX;
        let Workspace { places, table } = workspace;
        places.resize(x.n_cols(), 0);
        if table.as_ref().is_none_or(|table| table.rows().len() <= features.len()) {
            *table = Some(Lanes::zeros("a group's weights", 2 * features.len() + 1)?);
        }
        let (table, mut used) = (table.as_mut().expect("just made").rows_mut(), 0);
        for &row in rows {
            x.row(row as usize).0.iter().for_each(|&feature| places[feature as usize] = WANTED);
        }
        simd::dispatch(
            #[inline(always)]
            || {
                for (slot, &feature) in slots.zip(features) {
                    if let Some(place @ &mut WANTED) = places.get_mut(feature as usize) {
                        used += 1;
                        (*place, table[used]) = (used as u32, [0.0; LANES]);
                        self.weights(slot).for_each(|(lane, weight)| table[used][lane] = weight);
                    }
                }
                for (&row, scores) in rows.iter().zip(&mut scores) {
                    let mut sums = *scores;
                    for (feature, value) in x.entries(row as usize) {
                        let place = if places[feature] == WANTED { 0 } else { places[feature] };
                        sums = simd::plus_scaled(sums, value, &table[place as usize]);
                    }
                    *scores = sums;
                }
            },
        );
        places.fill(0);
        Ok(scores)
    }
}
