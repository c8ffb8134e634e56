//! Numbers, truth values and lists, as people and spreadsheets write them in a cell.

use std::borrow::Cow;
use std::str::FromStr;

use crate::quoting::excerpt;

/// From here on, an f64 may not be the whole number that the file has.
pub const LARGEST_EXACT: f64 = (1u64 << f64::MANTISSA_DIGITS) as f64;

/// An integer. It may be written as a float, as pandas does in a column that ever had a gap,
/// but not as `1.000`, which is a thousand in much of the world.
pub fn parse_integer(text: &str) -> Result<i128, String> {
    if let Some((whole, "000")) = text.split_once('.').filter(|(whole, rest)| could_be_thousands(whole, rest))
    {
        return Err(format!("{text:?} is ambiguous; write {whole}000 or {whole}"));
    }
    text.parse().or_else(|_| match parse_float::<f64>(text)? {
        number if number.fract() == 0.0 && number.abs() < LARGEST_EXACT => Ok(number as i128),
        _ => Err(format!("{} is not a whole number", excerpt(text))),
    })
}

/// What is inside a number as Python prints a tensor or an array of one: the `2` of `tensor(2)` or `[2]`.
pub fn unwrapped(text: &str) -> &str {
    let text = text.trim();
    let is_known = |name: &str| {
        let numpy_type =
            name.strip_prefix("np.").map(|name| name.trim_end_matches(|c: char| c.is_ascii_digit()));
        matches!(name, "" | "tensor" | "array") || matches!(numpy_type, Some("int" | "uint" | "float"))
    };
    let text = match text.strip_suffix(')').and_then(|call| call.split_once('(')) {
        Some((name, arguments)) if is_known(name) => {
            let keywords =
                [", device=", ", dtype="].iter().filter_map(|keyword| arguments.find(keyword)).min();
            arguments[..keywords.unwrap_or(arguments.len())].trim_end_matches(',')
        }
        _ => text,
    };
    text.strip_prefix('[').and_then(|inside| inside.strip_suffix(']')).unwrap_or(text).trim()
}

/// A class's number.
pub fn parse_label(text: &str) -> Result<i64, String> {
    let number = unwrapped(text);
    // Python prints no decimal comma.
    if number.contains(',') && number != text.trim() {
        return Err(format!("{} is not one number", excerpt(text)));
    }
    parse_integer(number)?.try_into().map_err(|_| format!("{} is too large", excerpt(text)))
}

/// A number with a decimal point or, where it cannot be a thousands separator, a decimal comma.
pub fn parse_float<F: FromStr>(text: &str) -> Result<F, String> {
    let plain = match text.split_once(',') {
        None => Cow::Borrowed(text),
        Some((whole, fraction)) if could_be_thousands(whole, fraction) => {
            return Err(format!("{text:?} is ambiguous; write {whole}{fraction} or {whole}.{fraction}"));
        }
        Some((whole, fraction)) => format!("{whole}.{fraction}").into(),
    };
    plain.parse().map_err(|_| format!("{} is not a number", excerpt(text)))
}

/// A cell in a table of numbers. A missing one is NaN, and a truth value is 0 or 1.
pub fn parse_cell_number(text: &str) -> Result<f64, String> {
    match text.parse() {
        Ok(number) => Ok(number),
        _ if text.is_empty() || is_gap_marker(text) => Ok(f64::NAN),
        _ if text.eq_ignore_ascii_case("true") => Ok(1.0),
        _ if text.eq_ignore_ascii_case("false") => Ok(0.0),
        _ => parse_float(text),
    }
}

/// What `parse` makes of a number in a file that has this `decimal` mark, if that is known.
pub fn with_decimal<T>(
    text: &str,
    decimal: Option<char>,
    parse: fn(&str) -> Result<T, String>,
) -> Result<T, String> {
    let Some(decimal) = decimal else {
        return parse(text).map_err(|cause| match text.split_once([',', '.']) {
            Some((whole, rest))
                if could_be_thousands(whole, rest.split([',', '.']).next().unwrap_or(rest)) =>
            {
                format!("{cause}, or give the file's `decimal` mark")
            }
            _ => cause,
        });
    };
    let thousands = if decimal == ',' { '.' } else { ',' };
    let (whole, fraction) = text.split_once(decimal).unwrap_or((text, ""));
    let mut groups = whole.split(thousands);
    let first = groups.next().unwrap_or_default();
    if !groups.all(|group| could_be_thousands(first, group)) || fraction.contains([',', '.']) {
        return Err(format!("{} is not a number with the `decimal` mark {decimal:?}", excerpt(text)));
    }
    let whole = whole.replace(thousands, "");
    let is_whole = !whole.is_empty() && fraction.bytes().all(|digit| digit == b'0');
    parse(&if is_whole || fraction.is_empty() { whole } else { format!("{whole}.{fraction}") })
}

pub fn could_be_thousands(whole: &str, fraction: &str) -> bool {
    let whole = whole.trim_start_matches(['-', '+']);
    let all_digits = whole.bytes().chain(fraction.bytes()).all(|byte| byte.is_ascii_digit());
    all_digits && (1..=3).contains(&whole.len()) && !whole.starts_with('0') && fraction.len() == 3
}

pub fn parse_bool(text: &str) -> Result<bool, String> {
    let is_one_of = |words: [&str; 6]| words.iter().any(|word| word.eq_ignore_ascii_case(text));
    if is_one_of(["true", "t", "yes", "y", "1", "1.0"]) {
        Ok(true)
    } else if is_one_of(["false", "f", "no", "n", "0", "0.0"]) {
        Ok(false)
    } else {
        Err(format!("{} is neither true nor false", excerpt(text)))
    }
}

/// Whether this is how R, pandas, SQL or a spreadsheet writes that a value is missing.
pub fn is_gap_marker(text: &str) -> bool {
    ["na", "n/a", "#n/a", "<na>", "nan", "null", "none", "-", "?"]
        .iter()
        .any(|m| m.eq_ignore_ascii_case(text))
}

/// The items of a list such as `a|b`, `1;2`, `1 2` or Python's `['a', 'b']`.
///
/// The first of `|`, `;` and `,` that occurs outside quotes separates them. With none of those, spaces
/// separate numbers and quoted items, and other text is one item: "sea lion" is one label.
pub fn split_list(text: &str) -> Vec<&str> {
    let brackets = [('[', ']'), ('(', ')'), ('{', '}')];
    let inside = brackets.iter().find_map(|&(open, close)| text.strip_prefix(open)?.strip_suffix(close));
    let text = inside.unwrap_or(text).trim();

    let by_sign = [b'|', b';', b','].into_iter().map(|sign| split_outside_quotes(text, |byte| byte == sign));
    let items = by_sign.into_iter().find(|items| items.len() > 1).unwrap_or_else(|| {
        let words = split_outside_quotes(text, |byte| byte.is_ascii_whitespace());
        let stands_alone =
            |word: &&str| word.is_empty() || word.parse::<f64>().is_ok() || unquote(word).is_some();
        if words.iter().all(stands_alone) { words } else { vec![text] }
    });
    items.into_iter().filter(|item| !item.is_empty()).map(|item| unquote(item).unwrap_or(item)).collect()
}

fn split_outside_quotes(text: &str, is_separator: impl Fn(u8) -> bool) -> Vec<&str> {
    let (mut items, mut start, mut open_quote, mut item_is_blank) = (Vec::new(), 0, None, true);
    for (at, byte) in text.bytes().enumerate() {
        if open_quote.is_some() {
            open_quote = open_quote.filter(|&quote| quote != byte);
        } else if is_separator(byte) {
            items.push(text[start..at].trim());
            (start, item_is_blank) = (at + 1, true);
        } else if item_is_blank && !byte.is_ascii_whitespace() {
            // Only at an item's start, so that the apostrophe of "carpenter's kit" opens nothing.
            open_quote = matches!(byte, b'\'' | b'"').then_some(byte);
            item_is_blank = false;
        }
    }
    items.push(text[start..].trim());
    items
}

fn unquote(item: &str) -> Option<&str> {
    ['\'', '"'].into_iter().find_map(|quote| item.strip_prefix(quote)?.strip_suffix(quote))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lists_split_in_each_notation() {
        for list in ["1|2", "1; 2", "1,2,", "1  2", "[1 2]", "(1, 2)", "{1,2}", "['1', \"2\"]", "['1' '2']"] {
            assert_eq!(split_list(list), ["1", "2"], "{list}");
        }
        assert_eq!(split_list("sea lion"), ["sea lion"]);
        assert_eq!(split_list("tench, Tinca|carpenter's kit|x"), ["tench, Tinca", "carpenter's kit", "x"]);
        assert_eq!(split_list("['a|b', 'c, d']"), ["a|b", "c, d"]);
        assert!(split_list("[]").is_empty() && split_list("").is_empty());
    }

    #[test]
    fn a_given_decimal_mark_makes_the_other_one_of_thousands() {
        let read = |text, decimal| with_decimal(text, Some(decimal), parse_float::<f64>).ok();
        for (text, with_comma, with_point) in [
            ("1,250", Some(1.25), Some(1250.0)),
            ("-1.000", Some(-1000.0), Some(-1.0)),
            ("1.250.000,5", Some(1_250_000.5), None),
            ("0.125", None, Some(0.125)),
            ("1,5e3", Some(1500.0), None),
            (",0", Some(0.0), None),
            ("7", Some(7.0), Some(7.0)),
        ] {
            assert_eq!((read(text, ','), read(text, '.')), (with_comma, with_point), "{text}");
        }
        assert_eq!(with_decimal("3,000", Some(','), parse_integer), Ok(3));
    }

    #[test]
    fn numbers_are_read_unless_they_are_ambiguous() {
        for three in ["3", "+3", "003", "3.0", "3,0", "3.000000000000000000e+00"] {
            assert_eq!(parse_integer(three), Ok(3), "{three}");
        }
        assert!(parse_integer("-12.000").unwrap_err().contains("write -12000 or -12"));
        assert_eq!((parse_integer("0.000"), parse_float("1.000")), (Ok(0), Ok(1.0)));
        assert_eq!(parse_float("0,125"), Ok(0.125));
        assert!(parse_float::<f64>("1,250").unwrap_err().contains("ambiguous"));
        assert!(parse_float::<f64>("1,250.5").is_err());
        assert!(
            parse_integer("3.5").is_err() && parse_integer("1e30").is_err() && parse_integer("nan").is_err()
        );
    }
}
