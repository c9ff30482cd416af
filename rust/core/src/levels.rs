//! Trees of labels: finds one among several columns, such as a category and a subcategory.

use foldhash::{HashMap, HashSet};
use ndarray::ArrayViewMut2;

use crate::Real;

/// A column with one label a row, or an empty cell.
pub type Cells<'a> = Vec<&'a str>;

/// Of the rows that repeat a value, this share may give it a second parent, as slips do.
const MOST_STRAYS: f64 = 0.1;
/// With fewer such rows, any two columns may fit by chance.
const FEWEST_REPEATS: f64 = 4.0;
/// With more values than this, one of them may stand under many parents.
const FEW_VALUES: usize = 4;

/// For each value of `lower`, how often it has each value of `upper`.
fn parents<'a>(upper: &Cells<'a>, lower: &Cells<'a>) -> HashMap<&'a str, HashMap<&'a str, usize>> {
    let mut parents: HashMap<_, HashMap<_, _>> = HashMap::default();
    for (&above, &below) in upper.iter().zip(lower) {
        if !above.is_empty() && !below.is_empty() {
            *parents.entry(below).or_default().entry(above).or_default() += 1;
        }
    }
    parents
}

/// How many rows there are, and how many of them lack the commonest value.
fn total_and_strays(counts: &HashMap<&str, usize>) -> (usize, usize) {
    let total: usize = counts.values().sum();
    (total, total - counts.values().max().unwrap_or(&0))
}

/// Whether `lower` is the finer column, and its values have one parent far beyond chance.
fn determines(upper: &Cells, lower: &Cells) -> bool {
    let parents = parents(upper, lower);
    let mut totals: HashMap<&str, usize> = HashMap::default();
    for (above, count) in parents.values().flatten() {
        *totals.entry(above).or_default() += count;
    }
    if totals.len() < 2 || totals.len() > parents.len() {
        return false;
    }
    let strays: Vec<usize> = parents.values().map(|own| total_and_strays(own).1).collect();
    let mut n_strays: usize = strays.iter().sum();
    if parents.len() > FEW_VALUES {
        // A name such as "Other" may be meant under every parent, and is then one exception.
        n_strays -= strays.iter().max().map_or(0, |most| most.saturating_sub(1));
    }
    let (n_rows, n_uncommon) = total_and_strays(&totals);
    let repeats = (n_rows - parents.len()) as f64;
    let by_chance = repeats * (1.0 - (n_rows - n_uncommon) as f64 / n_rows as f64);
    let is_shown = repeats >= FEWEST_REPEATS && by_chance >= FEWEST_REPEATS / 2.0;
    is_shown && n_strays as f64 <= (MOST_STRAYS * repeats).min(by_chance / 4.0)
}

/// The chains of columns in which each determines the one before it, from the top down.
///
/// Two columns that determine each other keep their order. A column is in one chain at most, so
/// of two that divide the same column in different ways, only the first stands under it.
pub fn find_tree(columns: &[Cells]) -> Vec<Vec<usize>> {
    let mut order: Vec<usize> = (0..columns.len()).collect();
    order.sort_by_cached_key(|&at| {
        columns[at].iter().filter(|cell| !cell.is_empty()).collect::<HashSet<_>>().len()
    });
    let mut chains: Vec<Vec<usize>> = Vec::new();
    for at in order {
        let is_above = |last: &usize| determines(&columns[*last], &columns[at]);
        match chains.iter_mut().find(|chain| chain.last().is_some_and(is_above)) {
            Some(chain) => chain.push(at),
            None => chains.push(vec![at]),
        }
    }
    chains.retain(|chain| chain.len() > 1);
    chains
}

/// Each row's path, if it has one, from the equally long columns of a chain.
///
/// An empty cell above a filled one takes the parent that the other rows give. Where they give
/// none or several, the path ends above it. A name with two parents is two nodes.
pub fn paths_of(mut columns: Vec<Cells>, separator: &str) -> Vec<Option<String>> {
    for depth in (1..columns.len()).rev() {
        let parents = parents(&columns[depth - 1], &columns[depth]);
        for row in 0..columns[depth].len() {
            if let Some(own) = parents.get(columns[depth][row])
                && let (1, Some(parent)) = (own.len(), own.keys().next())
            {
                columns[depth - 1][row] = parent;
            }
        }
    }
    let path = |row: usize| {
        let names = columns.iter().map(|column| column[row]).take_while(|name| !name.is_empty());
        Some(names.collect::<Vec<_>>().join(separator)).filter(|path| !path.is_empty())
    };
    (0..columns.first().map_or(0, Vec::len)).map(path).collect()
}

/// Raises each node's chance to that of its likeliest descendant.
///
/// `chances` is rows × nodes. A node's parent comes before it, and a root's is negative.
pub fn close<T: Real>(mut chances: ArrayViewMut2<T>, parents: &[i64]) {
    for mut row in chances.rows_mut() {
        for (node, &parent) in parents.iter().enumerate().rev() {
            if let Ok(parent) = usize::try_from(parent)
                && row[node] > row[parent]
            {
                row[parent] = row[node];
            }
        }
    }
}
