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

/// Each (text, pattern) where the pattern occurs in the text, whatever the letter case.
///
/// The patterns of a group are looked for in one pass. They are numbered through all the groups.
pub fn matches(texts: &[&str], groups: &[Vec<String>], context: &Context) -> Result<Vec<[u32; 2]>> {
    let mut tasks = Vec::new();
    let mut first = 0;
    for group in groups {
        // Each task has automata of its own to grow, so there are as few as keep the threads busy.
        let size = texts.len().div_ceil(context.threads().div_ceil(groups.len()));
        tasks.extend(ranges(texts.len(), size).map(|rows| (first, group, rows)));
        first += group.len();
    }
    let parts = context.map(tasks, |(first, group, rows)| {
        let set = RegexSetBuilder::new(group)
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
                found.extend(own.into_iter().map(|at| [row as u32, (first + at) as u32]));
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
    fn numbers_patterns_through_the_groups() {
        let groups = [vec!["a".into(), "b+c".into()], vec!["^É".into()]];
        let mut found = matches(&["Abbc", "", "école"], &groups, &Context::unwatched()).unwrap();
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
