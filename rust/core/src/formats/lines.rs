//! Decoded text to blocks of whole lines, whatever ends them in the file.

use std::borrow::Cow;

use super::{Limit, at_line, count};
use crate::Result;

/// The most NULs that may pad one cell.
const WIDEST_PADDING: usize = 255;
const MARK: &str = "\u{feff}";
const FENCE: &str = "```";

/// Takes a file's text in pieces, and returns lines that each end in a line feed.
pub struct LineCutter {
    longest: Limit,
    line: usize,
    /// A line that has not ended yet.
    held: String,
    /// Carriage returns that a line feed may follow in the next piece.
    n_returns: usize,
    lone_return: Option<&'static str>,
    is_fenced: bool,
}

impl LineCutter {
    pub fn new(longest: Limit) -> Self {
        let held = String::new();
        Self { longest, line: 1, held, n_returns: 0, lone_return: None, is_fenced: false }
    }

    /// The lines that `piece` completes, after the number of the first. `None` ends the file.
    pub fn push(&mut self, piece: Option<&str>) -> Result<Option<(usize, String)>> {
        let ended = match piece {
            Some(piece) => self.whole_lines(piece)?,
            None => std::mem::take(&mut self.held),
        };
        let mut block = self.cleaned(ended)?;
        if piece.is_none() {
            // Old Windows programs end a file with Ctrl-Z.
            block.truncate(block.strip_suffix('\x1a').unwrap_or(&block).len());
            if !block.is_empty() {
                block.push('\n');
            }
        }
        if block.is_empty() {
            return Ok(None);
        }
        let first = self.line;
        self.line += count(&block, b'\n');
        Ok(Some((first, self.without_fence(block, first))))
    }

    fn whole_lines(&mut self, piece: &str) -> Result<String> {
        let (text, before) = (self.with_line_feeds(piece), self.held.len());
        self.held.push_str(&text);
        let end = text.rfind('\n').map_or(0, |at| before + at + 1);
        if self.longest.is_exceeded_by(&self.held[end..]) {
            self.cleaned(self.held.clone())?;
        }
        let unended = self.held.split_off(end);
        Ok(std::mem::replace(&mut self.held, unended))
    }

    fn with_line_feeds<'a>(&mut self, piece: &'a str) -> Cow<'a, str> {
        let mut text = Cow::Borrowed(piece);
        if self.n_returns > 0 || has_return(piece) {
            let whole = "\r".repeat(self.n_returns) + piece;
            let kept = whole.trim_end_matches('\r');
            self.n_returns = (whole.len() - kept.len()).min(2);
            text = kept.replace("\r\r\n", "\n").replace("\r\n", "\n").into();
        }
        if self.lone_return.is_none() && !text.is_empty() {
            self.lone_return = Some(if returns_end_lines(&text) { "\n" } else { " " });
        }
        match self.lone_return {
            Some(instead) if has_return(&text) => text.replace('\r', instead).into(),
            _ => text,
        }
    }

    fn cleaned(&self, mut text: String) -> Result<String> {
        // Few texts have either, and looking for them is far quicker than copying.
        if memchr::memchr2(0, MARK.as_bytes()[0], text.as_bytes()).is_some() {
            text = without_padding(&text).replace(MARK, "");
        }
        if let Some(at) = memchr::memchr(0, text.as_bytes()) {
            let cause = "it holds a NUL character, so it is not text, or it needs `encoding=`";
            return at_line(self.line + count(&text[..at], b'\n'), Err(cause.into()));
        }
        if text.len() > self.longest.most {
            for (number, line) in (self.line..).zip(text.split('\n')) {
                at_line(number, self.longest.check_length(line, "its length is"))?;
            }
        }
        Ok(text)
    }

    /// A table copied from a chat or a README comes with its code fence.
    fn without_fence(&mut self, mut block: String, first: usize) -> String {
        if first == 1
            && let Some(rest) = block.strip_prefix(FENCE)
            && let rest = rest.trim_start_matches(super::is_in_word)
            && rest.starts_with('\n')
        {
            block = rest.into();
            self.is_fenced = true;
        }
        if self.is_fenced
            && let Some(above) = block.trim_end().strip_suffix(FENCE)
            && (above.is_empty() || above.ends_with('\n'))
        {
            block.truncate(above.len());
        }
        block
    }
}

fn has_return(text: &str) -> bool {
    memchr::memchr(b'\r', text.as_bytes()).is_some()
}

/// A lone carriage return ends lines in files from old Macs. Elsewhere it is a stray within one.
fn returns_end_lines(with_line_feeds: &str) -> bool {
    count(with_line_feeds, b'\r') >= count(with_line_feeds, b'\n')
}

/// Fixed-width exports pad their cells with NUL. Anywhere else it is a sign of damage, and stays.
fn without_padding(text: &str) -> Cow<'_, str> {
    if !text.contains('\0') {
        return text.into();
    }
    let (mut kept, mut rest) = (String::new(), text);
    while let Some(at) = rest.find('\0') {
        let after = rest[at..].trim_start_matches('\0');
        let end = rest.len() - after.len();
        let is_padding = at > 0
            && !rest[..at].ends_with('\n')
            && end - at <= WIDEST_PADDING
            && after.starts_with(['"', '\t', '\n', ',', ';', '|']);
        kept.push_str(&rest[..if is_padding { at } else { end }]);
        rest = after;
    }
    (kept + rest).into()
}

/// A whole file's lines as [`LineCutter`] counts them, untouched, each with what ends it.
pub fn as_written(text: &str) -> Vec<(&str, &str)> {
    let is_old_mac = returns_end_lines(&text.replace("\r\r\n", "\n").replace("\r\n", "\n"));
    let (mut lines, mut start) = (Vec::new(), 0);
    for at in memchr::memchr3_iter(b'\r', b'\n', 0x1a, text.as_bytes()) {
        let rest = &text[at..];
        let usual = ["\r\r\n", "\r\n", "\n"].into_iter().find(|end| rest.starts_with(end));
        let is_other = rest.len() == 1 || (is_old_mac && rest.starts_with('\r'));
        if let Some(end) = usual.or(is_other.then(|| &rest[..1])).filter(|_| at >= start) {
            lines.push((&text[start..at], end));
            start = at + end.len();
        }
    }
    lines.push((&text[start..], ""));
    lines
}

/// One of the lines of [`as_written`], as [`LineCutter`] hands it on.
pub fn as_read(line: &str) -> String {
    line.replace(['\0', '\u{feff}'], "").replace('\r', " ")
}
