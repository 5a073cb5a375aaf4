//! Fast paths for the usual line: plain numbers, with nothing but separators between them.
//! They decline any other line, which is then split into cells in the general way.

use super::table::Block;

/// How the numbers are kept. A file is read as bytes first, which is faster and takes an eighth of
/// the memory, and is read again as reals if that fails. Mostly it fails in the first row.
#[derive(Clone, Copy)]
pub(super) enum Precision {
    Bytes,
    Reals,
}

/// What a column may hold.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Role {
    Numbers,
    /// It may turn out to be the target or an index, so it is kept apart from the features.
    Anything,
    Ignored,
}

/// What the fast paths made of a block.
pub(super) struct Parsed {
    pub block: Block,
    /// For each line, whether it was plain.
    pub are_plain: Vec<bool>,
    /// The plain rows, with a place for every column. Only one precision is used.
    pub bytes: Vec<u8>,
    pub reals: Vec<f64>,
    /// The text behind each NaN among the reals.
    pub words: Vec<String>,
}

impl Parsed {
    pub fn new(block: Block, delimiter: u8, roles: &[Role], precision: Precision) -> Self {
        let (mut bytes, mut reals, mut words) = (Vec::new(), Vec::new(), Vec::new());
        let mut are_plain = Vec::new();
        for (_, line) in block.lines() {
            let (text, before) = (line.trim_ascii_end(), (bytes.len(), reals.len(), words.len()));
            let row = match precision {
                Precision::Bytes => push_bytes(text, delimiter, roles, &mut bytes),
                Precision::Reals => push_reals(text, delimiter, roles, &mut reals, &mut words),
            };
            if row.is_none() {
                bytes.truncate(before.0);
                reals.truncate(before.1);
                words.truncate(before.2);
            }
            are_plain.push(row.is_some());
        }
        Self { block, are_plain, bytes, reals, words }
    }
}

/// A row of whole numbers up to 255, after any ignored columns at its start.
fn push_bytes(text: &[u8], delimiter: u8, roles: &[Role], bytes: &mut Vec<u8>) -> Option<()> {
    let ignored = roles.iter().take_while(|&&role| role == Role::Ignored).count();
    let rest = text.splitn(ignored + 1, |&byte| byte == delimiter).nth(ignored)?;
    let start = bytes.len();
    bytes.resize(start + roles.len(), 0);
    parse_bytes(rest, delimiter, &mut bytes[start + ignored..])
}

/// A row without quotes or empty cells, and with finite numbers where they must be.
fn push_reals(
    mut text: &[u8],
    delimiter: u8,
    roles: &[Role],
    reals: &mut Vec<f64>,
    words: &mut Vec<String>,
) -> Option<()> {
    for (column, &role) in roles.iter().enumerate() {
        if column > 0 {
            text = text.strip_prefix(&[delimiter])?;
        }
        // This finds the end of the number as it goes, which saves a pass over the text.
        if let Ok((value, length)) = fast_float2::parse_partial::<f64, _>(text)
            && value.is_finite()
            && text.get(length).is_none_or(|&next| next == delimiter)
        {
            reals.push(if role == Role::Ignored { 0.0 } else { value });
            text = &text[length..];
            continue;
        }
        let length = text.iter().position(|&byte| byte == delimiter).unwrap_or(text.len());
        let cell = str::from_utf8(&text[..length]).ok()?;
        if role == Role::Numbers || cell.trim().is_empty() || cell.contains(['"', '#']) {
            return None;
        }
        if role == Role::Anything {
            words.push(cell.to_owned());
        }
        reals.push(if role == Role::Ignored { 0.0 } else { f64::NAN });
        text = &text[length..];
    }
    text.is_empty().then_some(())
}

/// Fills `zeros` from `text`, if that is exactly so many whole numbers up to 255.
fn parse_bytes(mut text: &[u8], delimiter: u8, zeros: &mut [u8]) -> Option<()> {
    let blanks = [b'0', delimiter, b'0', delimiter, b'0', delimiter, b'0', delimiter];
    let mut column = 0;
    loop {
        while let Some(rest) = text.strip_prefix(&blanks) {
            (text, column) = (rest, column + 4);
        }
        let digits = text.iter().take(3).take_while(|byte| byte.is_ascii_digit()).count();
        let value =
            text[..digits].iter().fold(0u32, |value, digit| 10 * value + u32::from(digit - b'0'));
        *zeros.get_mut(column)? = u8::try_from(value).ok().filter(|_| digits > 0)?;
        column += 1;
        match &text[digits..] {
            [] => return (column == zeros.len()).then_some(()),
            [next, rest @ ..] if *next == delimiter => text = rest,
            _ => return None,
        }
    }
}
