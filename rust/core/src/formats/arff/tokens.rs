//! Words, quoted strings and punctuation within one line.

use std::borrow::Cow;

use crate::formats::{Parsed, excerpt, leading_index};

/// A value as written. An unquoted `?` is missing, and a quoted one is text.
pub type Value<'a> = Option<Cow<'a, str>>;

#[derive(Clone, Copy)]
pub struct Tokens<'a> {
    rest: &'a str,
}

impl<'a> Tokens<'a> {
    pub fn new(line: &'a str) -> Self {
        Self { rest: line }
    }

    /// The next byte after any spaces, or `None` at the end of the line or at a comment.
    #[inline]
    pub fn peek(&mut self) -> Option<u8> {
        self.rest = self.rest.trim_ascii_start();
        self.rest.bytes().next().filter(|&byte| byte != b'%')
    }

    #[inline]
    pub fn eat(&mut self, mark: u8) -> bool {
        let found = self.peek() == Some(mark);
        if found {
            self.rest = &self.rest[1..];
        }
        found
    }

    pub fn unexpected(&mut self, wanted: &str) -> String {
        match self.peek() {
            Some(_) => format!("expected {wanted}, but found {}", excerpt(self.rest)),
            None => format!("expected {wanted}, but the line ends"),
        }
    }

    pub fn finish(&mut self) -> Parsed<()> {
        if self.peek().is_none() { Ok(()) } else { Err(self.unexpected("the end of the line")) }
    }

    #[inline]
    pub fn index(&mut self) -> Parsed<usize> {
        self.peek();
        match leading_index(self.rest) {
            Some((index, rest)) if rest.starts_with([' ', '\t']) => {
                self.rest = rest;
                Ok(index)
            }
            _ => Err(self.unexpected("an index, a space and a value")),
        }
    }

    /// A keyword or a name, which ends at a space unless it is quoted.
    pub fn word(&mut self, what: &str) -> Parsed<Cow<'a, str>> {
        self.token(what, |byte| byte.is_ascii_whitespace() || byte == b'{')
    }

    /// The rest of the line, without its quotes if it has them.
    pub fn remainder(&mut self) -> Parsed<Cow<'a, str>> {
        if self.peek().is_none() { Ok("".into()) } else { self.token("a name", |_| false) }
    }

    /// A value within braces.
    #[inline]
    pub fn value(&mut self) -> Parsed<Value<'a>> {
        self.value_before(b'}')
    }

    /// Unquoted spaces belong to the value, because people write them, unless `end` is a space.
    #[inline]
    pub fn value_before(&mut self, end: u8) -> Parsed<Value<'a>> {
        let bare_mark = self.peek() == Some(b'?');
        let text = self.token("a value", |byte| byte == end || matches!(byte, b',' | b'\t'))?;
        Ok((!(bare_mark && text == "?")).then_some(text))
    }

    #[inline]
    fn token(&mut self, what: &str, ends: impl Fn(u8) -> bool) -> Parsed<Cow<'a, str>> {
        if let Some(quote @ (b'\'' | b'"')) = self.peek() {
            return self.quoted(quote.into());
        }
        let end = self.rest.bytes().position(|byte| ends(byte) || byte == b'%');
        let (token, rest) = self.rest.split_at(end.unwrap_or(self.rest.len()));
        if token.is_empty() {
            return Err(self.unexpected(what));
        }
        self.rest = rest;
        Ok(token.trim_ascii_end().into())
    }

    fn quoted(&mut self, quote: char) -> Parsed<Cow<'a, str>> {
        let mut rest = &self.rest[1..];
        let mut text = String::new();
        while let Some(stop) = memchr::memchr2(quote as u8, b'\\', rest.as_bytes()) {
            let (plain, after) = (&rest[..stop], &rest[stop + 1..]);
            if rest[stop..].starts_with(quote) {
                self.rest = after;
                return Ok(if text.is_empty() { plain.into() } else { (text + plain).into() });
            }
            let (character, length) = unescape(after);
            text.push_str(plain);
            text.push(character);
            rest = &after[length..];
        }
        Err(format!("the quote that opens {} is never closed", excerpt(self.rest)))
    }
}

/// The character that a backslash and the start of `text` stand for, and the bytes used.
fn unescape(text: &str) -> (char, usize) {
    let code = |digits: std::ops::Range<usize>, radix| {
        let end = digits.end;
        let digits = text.get(digits).filter(|digits| !digits.starts_with('+'))?;
        Some((char::from_u32(u32::from_str_radix(digits, radix).ok()?)?, end))
    };
    let known = match text.bytes().next() {
        Some(b'n') => Some(('\n', 1)),
        Some(b'r') => Some(('\r', 1)),
        Some(b't') => Some(('\t', 1)),
        Some(byte @ (b'\\' | b'\'' | b'"' | b'%')) => Some((byte.into(), 1)),
        Some(b'u') => code(1..5, 16),
        Some(b'0'..=b'3') => code(0..3, 8),
        _ => None,
    };
    known.unwrap_or(('\\', 0))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_lose_their_quotes_and_escapes() {
        let mut tokens = Tokens::new(r#" 'it\'s \u00e4\n\q' , "?" ,? , two words % note"#);
        for expected in [Some("it's ä\n\\q"), Some("?"), None, Some("two words")] {
            assert_eq!(tokens.value().unwrap().as_deref(), expected);
            tokens.eat(b',');
        }
        assert_eq!(tokens.finish(), Ok(()));
    }

    #[test]
    fn an_open_quote_is_an_error() {
        assert!(Tokens::new(r"'abc\'").value().unwrap_err().contains("never closed"));
    }
}
