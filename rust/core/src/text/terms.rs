//! Splits text into terms. Saved models depend on these rules and on [`key`]: a change needs a
//! new rules version beside this one.

use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

const GRAM: usize = 4;
const SHORTEST_STEM: usize = 3;
const LONGEST_STEM: usize = 5;
/// Longer words are cut, so that a blob of base64 cannot swell the vocabulary.
const LONGEST_WORD: usize = 64;

#[derive(Clone, Copy, Debug)]
pub enum Unit {
    /// Words; in a script without spaces, single characters and pairs.
    Words,
    /// Runs of four characters in a word, with a space at each end; without spaces, runs of three.
    Grams,
    /// The start of each word, so that most of its forms agree; without spaces, as for words.
    Stems,
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Gap,
    Spaced,
    Unspaced,
}

#[inline(always)]
fn kind_of(character: char) -> Kind {
    match character {
        'a'..='z' | '0'..='9' => Kind::Spaced,
        ..='\u{7f}' => Kind::Gap,
        _ if !(character.is_alphanumeric() || is_combining_mark(character)) => Kind::Gap,
        // Thai and Lao, Myanmar, Khmer, kana and Han, Hangul, and the further Han blocks.
        '\u{e00}'..='\u{eff}'
        | '\u{1000}'..='\u{109f}'
        | '\u{1780}'..='\u{17ff}'
        | '\u{3005}'..='\u{9fff}'
        | '\u{ac00}'..='\u{d7af}'
        | '\u{f900}'..='\u{faff}'
        | '\u{20000}'..='\u{3ffff}' => Kind::Unspaced,
        _ => Kind::Spaced,
    }
}

/// Short English words need their endings cut too. Numbers stay whole.
fn stem(word: &[char]) -> &[char] {
    if word.iter().any(char::is_ascii_digit) {
        return &word[..word.len().min(LONGEST_WORD)];
    }
    let bare = word.strip_suffix(&['i', 'n', 'g']).filter(|bare| bare.len() >= SHORTEST_STEM);
    let word = bare.unwrap_or(word);
    let mut stem = &word[..word.len().min(LONGEST_STEM)];
    while stem.len() > SHORTEST_STEM && matches!(stem.last(), Some('s' | 'e')) {
        stem = &stem[..stem.len() - 1];
    }
    stem
}

/// A multiplicative hash whose high bits spread evenly.
#[inline(always)]
pub fn key(term: &[char]) -> u64 {
    let step = |hash: u64, &character: &char| {
        let mixed = (hash ^ u64::from(character)).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        mixed ^ mixed >> 32
    };
    term.iter().fold(0xcbf2_9ce4_8422_2325, step).wrapping_mul(0xbf58_476d_1ce4_e5b9)
}

/// Splits one text after another without allocating.
#[derive(Default)]
pub struct Splitter {
    characters: Vec<char>,
}

impl Splitter {
    /// Calls `visit(term, the characters before its word)` for each term.
    #[inline(always)]
    pub fn visit(&mut self, text: &str, unit: Unit, mut visit: impl FnMut(&[char], usize)) {
        self.fold(text);
        let (characters, mut end) = (&mut self.characters, 1);
        while end < characters.len() {
            let (start, kind) = (end, kind_of(characters[end]));
            end += characters[start..].iter().take_while(|&&c| kind_of(c) == kind).count();
            let mut visit = |term: &[char]| visit(term, start - 1);
            match (kind, unit) {
                (Kind::Gap, _) => {}
                (Kind::Spaced, Unit::Words) => {
                    // Keeps C, C++ and C# apart.
                    let signs = characters[end..].iter().take_while(|c| matches!(c, '+' | '#'));
                    let after = end + signs.count();
                    let closed = after - end <= 2 && kind_of(characters[after]) == Kind::Gap;
                    let stop = if closed { after } else { end };
                    visit(&characters[start..stop.min(start + LONGEST_WORD)]);
                }
                (Kind::Spaced, Unit::Grams) => {
                    let next = std::mem::replace(&mut characters[end], ' ');
                    characters[start - 1] = ' ';
                    let padded = &characters[start - 1..=end.min(start + LONGEST_WORD)];
                    padded.windows(GRAM.min(padded.len())).for_each(&mut visit);
                    characters[end] = next;
                }
                (Kind::Spaced, Unit::Stems) => visit(stem(&characters[start..end])),
                (Kind::Unspaced, Unit::Words | Unit::Stems) => {
                    let run = &characters[start..end];
                    run.windows(1).chain(run.windows(2)).for_each(&mut visit);
                }
                (Kind::Unspaced, Unit::Grams) => {
                    characters[start..end].windows(3.min(end - start)).for_each(&mut visit);
                }
            }
        }
    }

    /// NFKC and lower case, between two spaces.
    fn fold(&mut self, text: &str) {
        self.characters.clear();
        self.characters.push(' ');
        // Normalising is slow, so it sees only the words that need it.
        let mut rest = text;
        while !rest.is_empty() {
            let odd = rest.bytes().position(|byte| !byte.is_ascii());
            let start = odd.map_or(rest.len(), |at| rest[..at].rfind(' ').map_or(0, |gap| gap + 1));
            let (plain, others) = rest.split_at(start);
            let word;
            (word, rest) = others.split_at(others.find(' ').unwrap_or(others.len()));
            self.characters.extend(plain.bytes().map(|byte| char::from(byte.to_ascii_lowercase())));
            let visible = word.nfkc().filter(|&character| character != '\u{ad}');
            self.characters.extend(visible.flat_map(char::to_lowercase));
        }
        self.characters.push(' ');
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn terms(text: &str, unit: Unit) -> String {
        let mut found = Vec::<String>::new();
        Splitter::default().visit(text, unit, |term, _| found.push(term.iter().collect()));
        found.join("|")
    }

    #[test]
    fn words_are_folded_and_unspaced_scripts_are_paired() {
        assert_eq!(terms("Ｃafe\u{301}, C++ a+b (c#)", Unit::Words), "café|c++|a|b|c#");
        assert_eq!(terms("用rust写码", Unit::Words), "用|rust|写|码|写码");
        assert_eq!(terms("", Unit::Words), "");
    }

    #[test]
    fn forms_of_a_word_share_a_stem() {
        assert_eq!(terms("Baking bake, eggs dishes", Unit::Stems), "bak|bak|egg|dish");
        assert_eq!(terms("king substitutions 1234567", Unit::Stems), "king|subst|1234567");
    }

    #[test]
    fn grams_stay_within_words() {
        assert_eq!(terms("a-Tag東京都庁", Unit::Grams), " a | tag|tag |東京都|京都庁");
    }
}
