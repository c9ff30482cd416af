//! Cells that hold HTML, as help desks and shops export their texts.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::pattern;

static IS_HTML: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?i)</[a-z]\w*>|<(?:br|p|img)\b[^<>]*>|&(?:amp|nbsp|quot|lt|gt|#\d+);")
});
/// The group is a tag that may stand within a word.
static MARKUP: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?i)<(?:script|style)\b[^<]*|</?(?:(a|b|i|u|em|strong|span)\b|!?[a-z-])[^<>]*>")
});

/// `None` if the text is not HTML. Entities stay as they are.
pub fn without_tags(text: &str) -> Option<Cow<'_, str>> {
    let gap = |tag: &Captures| if tag.get(1).is_some() { "" } else { " " };
    IS_HTML.is_match(text).then(|| MARKUP.replace_all(text, gap))
}
