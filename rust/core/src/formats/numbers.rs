//! Numbers as people write them in a table's cells, with either decimal mark.

use unicode_normalization::UnicodeNormalization;

use super::number;

const MISSING: [&str; 14] =
    ["", "na", "n/a", "#n/a", "nan", "-nan", "null", "none", "?", "-", "–", "—", "\\n", "<na>"];
/// Where the digits start in Arabic, Persian, Thai, Lao, Tibetan, Burmese and Khmer.
const ZEROS: [u32; 7] = [0x660, 0x6f0, 0xe50, 0xed0, 0xf20, 0x1040, 0x17e0];

/// A cell's value, NaN if it is missing, or `None` if it is not a finite number.
pub fn read(cell: &str, decimal_comma: bool) -> Option<f64> {
    if let Some(value) = number(cell).filter(|_| !(decimal_comma && cell.contains('.'))) {
        return Some(value);
    }
    let text = cell.nfkc().collect::<String>().trim().to_lowercase();
    match text.as_str() {
        "true" => return Some(1.0),
        "false" => return Some(0.0),
        text if MISSING.contains(&text) => return Some(f64::NAN),
        _ => {}
    }
    let (text, scale) = text.strip_suffix('%').map_or((&*text, 1.0), |rest| (rest, 100.0));
    let text: String = text.chars().filter(|&c| !"$€£¥".contains(c)).map(in_ascii).collect();
    let text = text.trim();
    // Accountants write a negative number as (5) or 5-.
    let in_brackets = text.strip_prefix('(').and_then(|rest| rest.strip_suffix(')'));
    let (sign, digits) = match in_brackets.or(text.strip_suffix('-')).or(text.strip_prefix('-')) {
        Some(digits) => (-1.0, digits),
        None => (1.0, text.strip_prefix('+').unwrap_or(text)),
    };
    Some(sign * unsigned(digits, decimal_comma)? / scale)
}

fn in_ascii(character: char) -> char {
    if matches!(character, '−' | '–') {
        return '-';
    }
    // The scripts of India lie one after another, with their digits at the same place.
    let mut zeros = ZEROS.into_iter().chain((0x966..=0xde6).step_by(0x80));
    let digit = |zero| char::from_digit(u32::from(character).checked_sub(zero)?, 10);
    zeros.find_map(digit).unwrap_or(character)
}

fn unsigned(text: &str, decimal_comma: bool) -> Option<f64> {
    let (decimal, grouping) = if decimal_comma { (',', '.') } else { ('.', ',') };
    let (whole, rest) = text.split_at(text.find([decimal, 'e']).unwrap_or(text.len()));
    let groups: Vec<&str> = whole.split([grouping, '\'', '’', ' ']).collect();
    let in_thousands = (1..=3).contains(&groups[0].len())
        && !whole.starts_with('0')
        && groups[1..].iter().all(|group| group.len() == 3);
    let digits = groups.concat();
    let sound = (groups.len() == 1 || in_thousands)
        && digits.bytes().all(|byte| byte.is_ascii_digit())
        && !rest.contains(grouping);
    sound.then(|| number(&(digits + &rest.replace(',', ".")))).flatten()
}

#[cfg(test)]
mod tests {
    use super::read;

    #[test]
    fn decoration_is_understood() {
        assert_eq!(read("($1,234.5)", false), Some(-1234.5));
        assert_eq!(read("1.234,5 €", true), Some(1234.5));
        assert_eq!(read("−2,5e1 %", true), Some(-0.25));
        assert_eq!(read("١٢", false), Some(12.0));
        assert!(read(" N/A", false).unwrap().is_nan());
    }

    #[test]
    fn what_is_not_a_finite_number_is_refused() {
        for cell in ["1,23", "0,123", "1_0", "--1", "-1-", "inf", "1e999", "e5", ".", "%", "1.2,3"]
        {
            assert_eq!(read(cell, false), None, "{cell}");
        }
        assert_eq!(read("1.5", true), None);
    }
}
