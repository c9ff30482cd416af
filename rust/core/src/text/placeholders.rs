//! Words that stand where a label is still to come, in several languages.

use std::sync::LazyLock;

use regex::Regex;
use unicode_normalization::UnicodeNormalization;

const LONGEST: usize = 29;

/// Without accents, case or spacing.
static PLACEHOLDER: LazyLock<Regex> = LazyLock::new(|| {
    let words = [
        r"[-–—]+|\?+|unsure|notsure|tbd|todo|no(category|label)",
        "(un|not|notyet|tobe)(labell?ed|categori[sz]ed|classified|assigned|tagged|coded|sorted)",
        "(un|nicht)(kategorisiert|zugeordnet|klassifiziert)|(ohne|keine)kategorie",
        "(non|nao|no)(categori[sz]+(e|ee|ato|ado)|classee?|class?ifi(e|cato|cado))",
        r"a(categoriser|classer)|(sans|sin|sem|senza|geen|zonder|bez|brak|utan|uden|uten)[ck]ategor\w+",
        "sin(clasificar|etiqueta|asignar)|(on|niet)gecategoriseerd|[ou]kategoriser[ae][dt]",
        "luokittelematon|kategorisiz|без(категории|рубрики)|未分[类類]|미분류|غيرمصنف",
    ];
    Regex::new(&format!("^(?:{})$", words.join("|"))).expect("the pattern is a constant")
});

pub fn is_placeholder(name: &str) -> bool {
    if name.chars().nth(LONGEST).is_some() {
        return false;
    }
    let is_accent = |mark: char| ('\u{300}'..='\u{36f}').contains(&mark);
    let is_filling = |mark: char| mark.is_whitespace() || "_()[]<>.".contains(mark);
    let bare: String = name.nfkd().filter(|&mark| !is_accent(mark) && !is_filling(mark)).collect();
    // Hyphens between words are spacing too.
    let is_worded = bare.starts_with(char::is_alphabetic) && bare.ends_with(char::is_alphanumeric);
    let letters: String = bare.nfc().filter(|&mark| !(is_worded && mark == '-')).collect();
    PLACEHOLDER.is_match(&letters.to_lowercase())
}
