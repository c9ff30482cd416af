//! Users' patterns. A search takes at most the text's length times [`MOST_STEPS`], so none hangs.

use regex::RegexSetBuilder;
use regex_syntax::ParserBuilder;
use regex_syntax::hir::{Hir, HirKind};

use crate::context::ranges;
use crate::{Context, Error, Result};

/// The most characters and classes in a pattern, once its counted repetitions are written out.
const MOST_STEPS: usize = 2_000;
/// Enough for that many of the largest classes.
const MOST_BYTES: usize = 1 << 28;
const CACHE_BYTES: usize = 1 << 23;
/// More patterns in one pass make an automaton too large to keep.
const AT_ONCE: usize = 16;
const WORD_EDGES: [&str; 4] = [r"\b", r"\B", r"\<", r"\>"];

fn steps(part: &Hir) -> usize {
    match part.kind() {
        HirKind::Literal(literal) => literal.0.len(),
        HirKind::Capture(group) => steps(&group.sub),
        HirKind::Repetition(repeated) => {
            let times = repeated.max.unwrap_or(repeated.min).max(1);
            steps(&repeated.sub).saturating_mul(times as usize)
        }
        HirKind::Concat(parts) | HirKind::Alternation(parts) => {
            parts.iter().map(steps).fold(0, usize::saturating_add)
        }
        HirKind::Empty | HirKind::Class(_) | HirKind::Look(_) => 1,
    }
}

/// Why this pattern cannot be used, if it cannot.
pub fn fault(pattern: &str) -> Option<String> {
    match ParserBuilder::new().case_insensitive(true).build().parse(pattern) {
        // A long list of words repeats nothing, and costs no more than it took to write.
        Ok(whole) if steps(&whole) <= MOST_STEPS.max(pattern.len()) => None,
        Ok(_) => Some(format!("its repetitions add up to more than {MOST_STEPS} characters")),
        Err(regex_syntax::Error::Parse(error)) => Some(error.kind().to_string()),
        Err(regex_syntax::Error::Translate(error)) => Some(error.kind().to_string()),
        Err(error) => Some(error.to_string()),
    }
}

/// The patterns' numbers, in groups that are each looked for in one pass.
fn passes(patterns: &[String]) -> Vec<Vec<usize>> {
    // Outside ASCII, a word's edge sends all the patterns of its pass to a slow engine.
    let has_edge = |&at: &usize| WORD_EDGES.iter().any(|edge| patterns[at].contains(edge));
    let (alone, shared): (Vec<_>, Vec<_>) = (0..patterns.len()).partition(has_edge);
    shared.chunks(AT_ONCE).chain(alone.chunks(1)).map(<[_]>::to_vec).collect()
}

/// Each (text, pattern) where the pattern occurs in the text, whatever the letter case.
pub fn matches(texts: &[&str], patterns: &[String], context: &Context) -> Result<Vec<[u32; 2]>> {
    let groups = passes(patterns);
    let mut tasks = Vec::new();
    for group in &groups {
        // Each task has automata of its own to grow, so there are as few as keep the threads busy.
        let size = texts.len().div_ceil(context.threads().div_ceil(groups.len()));
        tasks.extend(ranges(texts.len(), size).map(|rows| (group, rows)));
    }
    let parts = context.map(tasks, |(group, rows)| {
        let set = RegexSetBuilder::new(group.iter().map(|&at| &patterns[at]))
            .case_insensitive(true)
            .size_limit(MOST_BYTES)
            .dfa_size_limit(CACHE_BYTES)
            .build()
            .map_err(|error| Error::Pattern(error.to_string()))?;
        let mut found = Vec::new();
        for row in rows {
            context.check()?;
            if set.is_match(texts[row]) {
                let own = if group.len() == 1 {
                    vec![0]
                } else {
                    set.matches(texts[row]).into_iter().collect()
                };
                found.extend(own.into_iter().map(|at| [row as u32, group[at] as u32]));
            }
        }
        Ok(found)
    })?;
    Ok(parts.concat())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn patterns_keep_their_numbers_in_any_pass() {
        let patterns = [r"\ba".into(), "b+c".into(), "^É".into()];
        let mut found = matches(&["Abbc", "", "école"], &patterns, &Context::unwatched()).unwrap();
        found.sort_unstable();
        assert_eq!(found, [[0, 0], [0, 1], [2, 2]]);
    }

    #[test]
    fn refuses_what_would_be_slow() {
        assert_eq!(fault("(a+)+$"), None);
        assert!(fault("((a?){100}){100}").is_some_and(|cause| cause.contains("repetitions")));
        assert_eq!(fault("(a").as_deref(), Some("unclosed group"));
    }
}
