//! The phrases that set each group of texts apart. No list of any language's words is needed.

use std::sync::LazyLock;

use foldhash::{HashMap, HashSet};
use regex::{Match, Regex, RegexBuilder};

use crate::{Context, Error, Result};

const LONGEST_TEXT: usize = 600;
const MOST_WORDS: usize = 3;
const LONGEST_PHRASE: usize = 40;
/// In a script without spaces, a phrase has from two to so many characters.
const LONGEST_PIECE: usize = 5;
/// A word that this share of the groups have, and none [`LIFT`] times as often as the rest, only
/// holds others together.
const SPREAD: f64 = 0.5;
const LIFT: f64 = 6.0;
const FEWEST_GROUPS: usize = 4;
const LONGER_BONUS: f64 = 0.25;
/// A piece that has the same neighbour more often than this is part of a word.
const BOUND: f64 = 0.6;
const CANDIDATES: usize = 12;

fn fixed(pattern: &str) -> Regex {
    Regex::new(pattern).expect("the pattern is a constant")
}

/// Addresses, mentions and entities, and the marks that may stand within a word.
static NOISE: LazyLock<Regex> = LazyLock::new(|| {
    fixed(r"(https?://|www\.)[^\s\x1c-\x1f]+|@[\pL\pN_]+|&#?[\pL\pN_]+;|#\d+;|['’-]")
});
static PUNCTUATION: LazyLock<Regex> = LazyLock::new(|| fixed(r"[[\pP\pS\pC]--['’\-\u200c]]"));
static LETTER: LazyLock<Regex> = LazyLock::new(|| fixed(r"\pL"));
static OF_A_WORD: LazyLock<Regex> = LazyLock::new(|| fixed(r"[\pL\pN_]"));

/// Thai, Lao, Burmese, Khmer, Japanese and Chinese put no spaces between words.
fn is_unspaced(mark: char) -> bool {
    matches!(
        u32::from(mark),
        0x0e00..=0x0eff | 0x1000..=0x109f | 0x1780..=0x17ff | 0x3040..=0x30ff | 0x3400..=0x9fff
    )
}

fn is_of_a_word(mark: Option<char>) -> bool {
    mark.is_some_and(|mark| OF_A_WORD.is_match(mark.encode_utf8(&mut [0; 4])))
}

/// The matches that `accepts` takes, given whether a word touches them before and after.
fn find_where<'t>(
    pattern: &Regex,
    text: &'t str,
    accepts: impl Fn(&str, bool, bool) -> bool,
) -> Vec<Match<'t>> {
    let (mut kept, mut from) = (Vec::new(), 0);
    while let Some(found) = pattern.find_at(text, from) {
        let before = is_of_a_word(text[..found.start()].chars().next_back());
        let after = is_of_a_word(text[found.end()..].chars().next());
        if accepts(found.as_str(), before, after) {
            kept.push(found);
            from = found.end();
        } else {
            from = text.ceil_char_boundary(found.start() + 1);
        }
    }
    kept
}

/// The start of a text, with line ends in place of its noise and its punctuation.
fn cleaned(text: &str) -> String {
    let text = text.char_indices().nth(LONGEST_TEXT).map_or(text, |(end, _)| &text[..end]);
    let noise = find_where(&NOISE, text, |found, before, after| match found {
        "'" | "’" | "-" => !(before && after),
        _ => !(before && found.starts_with('@')),
    });
    let (mut kept, mut from) = (String::new(), 0);
    for found in noise {
        kept.extend([&text[from..found.start()], "\n"]);
        from = found.end();
    }
    kept.push_str(&text[from..]);
    PUNCTUATION.replace_all(&kept, "\n").into_owned()
}

/// Of a cleaned text. No phrase crosses a line end.
fn phrases_of(text: &str) -> HashSet<String> {
    let mut phrases = HashSet::default();
    for run in text.split(|mark| !is_unspaced(mark)) {
        let marks: Vec<char> = run.chars().collect();
        let pieces = (2..=LONGEST_PIECE).flat_map(|length| marks.windows(length));
        phrases.extend(pieces.map(String::from_iter));
    }
    for clause in text.split(|mark| mark == '\n' || is_unspaced(mark)) {
        let words: Vec<&str> = clause.split_whitespace().collect();
        let runs = (1..=MOST_WORDS).flat_map(|length| words.windows(length));
        phrases.extend(runs.map(|run| run.join(" ")));
    }
    phrases
}

struct Group {
    n_texts: usize,
    /// The cleaned texts, a line end between each two.
    whole: String,
    /// How many of them have each phrase, in lower case.
    counts: HashMap<String, usize>,
}

impl Group {
    fn new(texts: &[&str]) -> Self {
        let texts: Vec<String> = texts.iter().copied().map(cleaned).collect();
        let mut counts = HashMap::default();
        for phrase in texts.iter().flat_map(|text| phrases_of(&text.to_lowercase())) {
            *counts.entry(phrase).or_default() += 1;
        }
        Self { n_texts: texts.len(), whole: texts.join("\n"), counts }
    }

    /// With no spaces to go by, a piece that mostly has the same neighbour is part of a word.
    fn is_fragment(&self, phrase: &str) -> bool {
        if !phrase.starts_with(is_unspaced) {
            return false;
        }
        let around: Vec<&str> = self.whole.split(phrase).collect();
        let mut neighbours: HashMap<(bool, char), usize> = HashMap::default();
        for pair in around.windows(2) {
            let sides = [(false, pair[0].chars().next_back()), (true, pair[1].chars().next())];
            for (is_after, mark) in sides {
                if let Some(mark) = mark.filter(|&mark| is_unspaced(mark)) {
                    *neighbours.entry((is_after, mark)).or_default() += 1;
                }
            }
        }
        let most = (BOUND * (around.len() - 1) as f64).max(1.0);
        neighbours.values().any(|&count| count as f64 > most)
    }

    /// Capitals are kept if the phrase always has them, as names and German nouns do.
    fn as_spelt(&self, phrase: &str) -> Result<String> {
        let pattern = RegexBuilder::new(&regex::escape(phrase)).case_insensitive(true).build();
        let pattern = pattern.map_err(|error| Error::Pattern(error.to_string()))?;
        let found = find_where(&pattern, &self.whole, |_, before, after| !before && !after);
        let mut counts: HashMap<&str, usize> = HashMap::default();
        for spelling in &found {
            *counts.entry(spelling.as_str()).or_default() += 1;
        }
        // Of equally common spellings, the first.
        let commonest = found.iter().map(Match::as_str).rev().max_by_key(|own| counts[own]);
        Ok(commonest.filter(|_| !counts.contains_key(phrase)).unwrap_or(phrase).to_owned())
    }
}

fn can_name(phrase: &str, fillers: &HashSet<&str>) -> bool {
    let can_end = |word: &str| {
        let is_long = word.chars().count() > if word.is_ascii() { 2 } else { 1 };
        is_long && LETTER.is_match(word) && !fillers.contains(word)
    };
    let ends = [phrase.split(' ').next(), phrase.rsplit(' ').next()];
    ends.into_iter().flatten().all(can_end) && phrase.chars().count() <= LONGEST_PHRASE
}

fn bonus_for_length(phrase: &str) -> f64 {
    let more = if phrase.starts_with(is_unspaced) {
        phrase.chars().count() - 2
    } else {
        phrase.matches(' ').count()
    };
    1.0 + LONGER_BONUS * more as f64
}

/// For each group, its most telling phrases as its texts spell them, with their weights.
pub fn candidates(groups: &[Vec<&str>], context: &Context) -> Result<Vec<Vec<(String, f64)>>> {
    let groups = context.map(groups, |texts| Ok(Group::new(texts)))?;
    let n_texts: usize = groups.iter().map(|group| group.n_texts).sum();
    // How many texts, and how many groups, have each phrase.
    let mut totals: HashMap<&str, (usize, usize)> = HashMap::default();
    for (phrase, count) in groups.iter().flat_map(|group| &group.counts) {
        let (in_texts, in_groups) = totals.entry(phrase).or_default();
        *in_texts += count;
        *in_groups += 1;
    }
    let lift = |phrase: &str, group: &Group| {
        let count = group.counts.get(phrase).copied().unwrap_or(0);
        let elsewhere = (totals[phrase].0 - count) as f64 + 0.5;
        count as f64 / group.n_texts as f64 / (elsewhere / (n_texts - group.n_texts + 1) as f64)
    };
    let widespread =
        (SPREAD * groups.len() as f64).max(groups.len().clamp(2, FEWEST_GROUPS) as f64);
    let fillers: HashSet<&str> = totals
        .iter()
        .filter(|(_, (_, in_groups))| *in_groups as f64 >= widespread)
        .map(|(&word, _)| word)
        .filter(|word| groups.iter().all(|group| lift(word, group) < LIFT))
        .collect();

    context.map(&groups, |group| {
        let least = if group.n_texts < FEWEST_GROUPS { 1 } else { 2 };
        let mut ranked = Vec::new();
        for (phrase, &count) in &group.counts {
            if count >= least && can_name(phrase, &fillers) {
                let telling = (1.0 + lift(phrase, group)).ln();
                ranked.push((phrase, bonus_for_length(phrase) * count as f64 * telling));
            }
        }
        ranked.sort_unstable_by(|a, b| b.1.total_cmp(&a.1).then(a.0.cmp(b.0)));
        let whole = ranked.into_iter().filter(|(phrase, _)| !group.is_fragment(phrase));
        whole
            .take(CANDIDATES)
            .map(|(phrase, weight)| Ok((group.as_spelt(phrase)?, weight)))
            .collect()
    })
}

/// What a phrase repeats of another. A word's start stands for it, so that its plural is no new
/// word.
fn stems(phrase: &str) -> Vec<String> {
    let plain = phrase.to_lowercase();
    if plain.starts_with(is_unspaced) {
        return plain.chars().collect::<Vec<_>>().windows(2).map(String::from_iter).collect();
    }
    let starts = plain.split_whitespace().map(|word| word.chars().take(5).collect::<String>());
    starts.map(|start| start.strip_suffix('s').unwrap_or(&start).to_owned()).collect()
}

/// Without the phrases that repeat the words of earlier ones.
pub fn distinct(mut phrases: Vec<String>) -> Vec<String> {
    let mut seen = HashSet::default();
    phrases.retain(|phrase| {
        let own = stems(phrase);
        let is_new = !own.iter().any(|stem| seen.contains(stem));
        if is_new {
            seen.extend(own);
        }
        is_new
    });
    phrases
}
