//! Groups tags by repeated balanced spherical 2-means, at entries · log(groups) a round.

use crate::context::ranges;
use crate::error::check_size;
use crate::matrix::zeros;
use crate::{Context, Csr, CsrBuf, Result, simd};

const MOST_ROUNDS: usize = 6;

/// Describes each tag by the `most` largest entries of the sum of its rows, at unit length.
pub fn profiles(
    x: Csr<f32>,
    y: Csr<f64>,
    weights: &[f64],
    most: usize,
    context: &Context,
) -> Result<CsrBuf<f32>> {
    check_size("Y", y.n_rows(), x.n_rows())?;
    check_size("sample_weight", weights.len(), x.n_rows())?;
    let members = y.transpose()?;
    let parts = context.map(ranges(y.n_cols(), y.n_cols().div_ceil(64)), |tags| {
        let mut sums: Vec<f32> = zeros("a tag's profile", x.n_cols())?;
        let (mut part, mut entries) = (CsrBuf::new(x.n_cols()), Vec::<(u32, f32)>::new());
        for tag in tags {
            let mut used = 0;
            for (row, _) in members.view().entries(tag).filter(|&(row, _)| weights[row] > 0.0) {
                entries.resize(used + x.row(row).0.len(), (0, 0.0));
                for (feature, value) in x.entries(row) {
                    entries[used].0 = feature as u32;
                    used += usize::from(sums[feature] == 0.0);
                    sums[feature] += weights[row] as f32 * value;
                }
            }
            entries.truncate(used);
            entries
                .iter_mut()
                .for_each(|entry| entry.1 = std::mem::take(&mut sums[entry.0 as usize]));
            entries.retain(|entry| entry.1 != 0.0);
            if entries.len() > most {
                entries.select_nth_unstable_by_key(most, |entry| !entry.1.abs().to_bits());
                entries.truncate(most);
            }
            entries.sort_unstable_by_key(|entry| entry.0);
            let length = entries.iter().map(|entry| f64::from(entry.1).powi(2)).sum::<f64>().sqrt();
            for (feature, value) in entries.drain(..) {
                part.push(feature as usize, (f64::from(value) / length) as f32);
            }
            part.end_row();
        }
        Ok(part)
    })?;
    Ok(CsrBuf::stack(x.n_cols(), parts))
}

/// Splits the unit rows of `profiles` into `n_groups` of nearly equal size.
pub fn balanced_groups(
    profiles: Csr<f32>,
    n_groups: usize,
    seed: u64,
    context: &Context,
) -> Result<Vec<Vec<u32>>> {
    let n_groups = n_groups.clamp(1, profiles.n_rows().max(1));
    let mut nodes = vec![((0..profiles.n_rows() as u32).collect::<Vec<_>>(), n_groups)];
    while nodes.len() < n_groups {
        // Near the root there are too few nodes to share out, so each takes every thread.
        let (serial, few) = (context.serial(), nodes.len() < context.threads());
        let children = context.map(nodes, |(mut tags, parts)| {
            if parts == 1 {
                return Ok(vec![(tags, 1)]);
            }
            let cut = tags.len() * (parts / 2) / parts;
            bisect(profiles, &mut tags, cut, seed, if few { context } else { &serial })?;
            let second = tags.split_off(cut);
            Ok(vec![(tags, parts / 2), (second, parts - parts / 2)])
        })?;
        nodes = children.concat();
    }
    let sorted = |(mut tags, _): (Vec<u32>, usize)| {
        tags.sort_unstable();
        tags
    };
    Ok(nodes.into_iter().map(sorted).collect())
}

/// Orders `tags` so that the first `cut` and the rest are each alike.
fn bisect(
    profiles: Csr<f32>,
    tags: &mut [u32],
    cut: usize,
    seed: u64,
    context: &Context,
) -> Result<()> {
    let mut sums: Vec<[f32; 2]> = zeros("the centroids", profiles.n_cols())?;
    let mut squares = [0.0_f32; 2];
    let mut shift = |sums: &mut [[f32; 2]], tag: u32, side: usize, sign: f32| {
        let mut growth = 0.0;
        for (feature, value) in profiles.entries(tag as usize) {
            growth += (2.0 * sign * sums[feature][side] + value) * value;
            sums[feature][side] += sign * value;
        }
        squares[side] += growth;
        squares.map(|square| square.max(1e-12).sqrt().recip())
    };
    fastrand::Rng::with_seed(seed).shuffle(tags);
    // Each tag with its side, if it has one yet, and its leaning to the first side.
    let mut members: Vec<(u32, Option<usize>, f32)> =
        tags.iter().map(|&t| (t, None, 0.0)).collect();
    let mut scales = [0.0; 2];
    for (side, member) in members.iter_mut().take(2).enumerate() {
        member.1 = Some(side);
        scales = shift(&mut sums, member.0, side, 1.0);
    }
    for _ in 0..MOST_ROUNDS {
        context.for_each(members.chunks_mut(256), |part| {
            for (tag, _, leaning) in part {
                let dots = dots_with(profiles.row(*tag as usize), &sums);
                *leaning = dots[0] * scales[0] - dots[1] * scales[1];
            }
            Ok(())
        })?;
        members.sort_by(|a, b| b.2.total_cmp(&a.2));
        let mut moved = 0;
        for (place, (tag, side, _)) in members.iter_mut().enumerate() {
            let new = usize::from(place >= cut);
            if *side != Some(new) {
                if let Some(old) = side.replace(new) {
                    shift(&mut sums, *tag, old, -1.0);
                }
                scales = shift(&mut sums, *tag, new, 1.0);
                moved += 1;
            }
        }
        if moved * 100 <= members.len() {
            break;
        }
    }
    tags.iter_mut().zip(members).for_each(|(tag, member)| *tag = member.0);
    Ok(())
}

/// One profile's product with both centroids. Four partial sums hide the latency of adding.
fn dots_with((features, values): (&[u32], &[f32]), sums: &[[f32; 2]]) -> [f32; 2] {
    let mut parts = [[0.0; 2]; 4];
    let mut add = |features: &[u32], values: &[f32]| {
        for ((part, &feature), &value) in parts.iter_mut().zip(features).zip(values) {
            *part = simd::plus_scaled(*part, value, &sums[feature as usize]);
        }
    };
    let (features, values) = (features.as_chunks::<4>(), values.as_chunks::<4>());
    features.0.iter().zip(values.0).for_each(|(features, values)| add(features, values));
    add(features.1, values.1);
    [0, 1].map(|side| parts.iter().map(|part| part[side]).sum())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tags_that_share_a_feature_end_up_together() {
        let mut profiles = CsrBuf::new(2);
        for tag in 0..20 {
            profiles.push(0, if tag % 2 == 0 { 1.0 } else { 0.01 * tag as f32 });
            profiles.push(1, if tag % 2 == 1 { 1.0 } else { 0.01 * tag as f32 });
            profiles.end_row();
        }
        let groups = balanced_groups(profiles.view(), 2, 0, &Context::unwatched()).unwrap();
        assert!(groups.iter().all(|g| g.len() == 10 && g.iter().all(|tag| tag % 2 == g[0] % 2)));
    }
}
