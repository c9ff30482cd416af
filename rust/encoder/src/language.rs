//! Whether a text is in another language than English.

use whatlang::{Detector, Lang};

const SURE: f64 = 0.9;

/// The likeliest language, if the text is surely not English. Names and codes resemble many
/// languages a little, so they give none.
pub fn foreign_language(text: &str) -> Option<&'static str> {
    let likeliest = whatlang::detect_lang(text).filter(|&language| language != Lang::Eng)?;
    // Against all languages, Spanish would be unsure merely for being like Portuguese.
    let duel = Detector::with_allowlist(vec![Lang::Eng, likeliest]).detect(text)?;
    (duel.lang() != Lang::Eng && duel.confidence() > SURE).then(|| likeliest.eng_name())
}
