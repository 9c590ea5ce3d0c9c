//! Line numbers that were pasted along with the text, from a tool's view of the file.

use bstr::ByteSlice;

/// What the tools put between a number and its line. The longer spellings come first.
const SEPARATORS: [&str; 8] = ["\t", "→", " | ", "| ", " |", "|", ": ", ":"];

/// Whether the lines of `old` are numbered in sequence.
pub fn has_line_numbers(old: &[u8]) -> bool {
    strip(old, &[]).is_some()
}

/// Both texts without their numbers, if the lines of `old` are numbered in sequence.
pub fn strip(old: &[u8], new: &[u8]) -> Option<(Vec<u8>, Vec<u8>)> {
    SEPARATORS.iter().find_map(|separator| {
        let (first, _) = split(old.lines_with_terminator().next()?, separator)?;
        let mut bare_old = Vec::new();
        for (expected, line) in (first..).zip(old.lines_with_terminator()) {
            bare_old.extend(split(line, separator).filter(|(number, _)| *number == expected)?.1);
        }
        // In `new`, a number far from these is the file's own text, such as a key.
        let near = first.saturating_sub(1)..=first + (old.lines().count() + new.lines().count()) as u64;
        let bare_new = new.lines_with_terminator().flat_map(|line| {
            split(line, separator).filter(|(number, _)| near.contains(number)).map_or(line, |(_, rest)| rest)
        });
        Some((bare_old, bare_new.copied().collect()))
    })
}

fn split<'a>(line: &'a [u8], separator: &str) -> Option<(u64, &'a [u8])> {
    let numbered = &line[line.iter().take_while(|&&byte| byte == b' ').count()..];
    let (digits, rest) = numbered.split_at(numbered.iter().take_while(|byte| byte.is_ascii_digit()).count());
    let number: u32 = digits.to_str().ok()?.parse().ok()?;
    // On an empty line, the separator's own trailing space is often trimmed.
    let trimmed = || rest.strip_prefix(separator.trim_end().as_bytes()).filter(|rest| matches!(rest, [] | [b'\n']));
    Some((number.into(), rest.strip_prefix(separator.as_bytes()).or_else(trimmed)?))
}
