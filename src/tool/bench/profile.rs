//! The YAML records that `ROCBLAS_LAYER=4` writes, and `rocblas-bench --yaml` reads, as command lines.
//!
//! A record is a flat mapping. It stands among a program's other output, so the text as a whole is no YAML document.

use std::ops::Range;

use super::lines::{Command, ROCBLAS_BENCH};

const FUNCTION: &str = "rocblas_function";

/// Takes the records out of the text, and keeps its line numbers. Also gives the lines of records that are cut short.
pub fn extract(text: &mut String) -> (Vec<Command>, Vec<usize>) {
    let (mut commands, mut truncated, mut rest) = (Vec::new(), Vec::new(), String::new());
    let (mut done, mut line) = (0, 1);
    for (at, _) in text.match_indices(FUNCTION) {
        let is_key = text[at + FUNCTION.len()..].trim_start_matches(['"', '\'', ' ']).starts_with(':');
        if at < done || !is_key {
            continue;
        }
        let record = record_around(&text[done..], at - done).map(|record| done + record.start..done + record.end);
        let taken = record.clone().unwrap_or(at..at);
        line += text[done..taken.start].matches('\n').count();
        match record {
            Some(record) => commands.push(command(&text[record], line)),
            None => truncated.push(line),
        }
        let line_ends = text[taken.clone()].matches('\n').count();
        rest.extend([&text[done..taken.start], &"\n".repeat(line_ends)]);
        (done, line) = (taken.end, line + line_ends);
    }
    *text = rest + &text[done..];
    (commands, truncated)
}

/// What lies between the braces around a key, or else the lines of its item in a list.
fn record_around(text: &str, key: usize) -> Option<Range<usize>> {
    let line_start = text[..key].rfind('\n').map_or(0, |at| at + 1);
    let has_own_line = text[line_start..key].chars().all(|mark| " \t-\"'".contains(mark));
    let open = text[..key].rfind(['{', '}']).filter(|&at| text[at..].starts_with('{'));
    if let Some(open) = open {
        let close = key + text[key..].find(['{', '}'])?;
        return text[close..].starts_with('}').then_some(open + 1..close);
    }
    let is_item = |line: &str| line.trim_start().starts_with("- ");
    let is_entry = |line: &str| line.starts_with([' ', '\t']) && line.contains(':') && !is_item(line);
    let is_blank = |line: &str| without_comment(line).trim().is_empty();
    let (mut start, mut earlier) = (line_start, text[..line_start].split_inclusive('\n').rev());
    while !text[start..].lines().next().is_some_and(is_item) {
        start -= earlier.next().filter(|line| is_entry(line) || is_item(line) || is_blank(line))?.len();
    }
    let mut lines = text[start..].split_inclusive('\n');
    let mut reached = start + lines.next()?.len();
    let mut end = reached;
    for line in lines.take_while(|line| is_blank(line) || is_entry(line)) {
        reached += line.len();
        end = if is_blank(line) { end } else { reached };
    }
    has_own_line.then_some(start..end)
}

fn without_comment(line: &str) -> &str {
    line.split('#').next().unwrap_or_default()
}

/// A key that is no flag of rocblas-bench stays in the words, where it is reported.
fn command(record: &str, line: usize) -> Command {
    let mut command = Command { line, words: vec![ROCBLAS_BENCH.into()], calls: 1 };
    let entries = record.lines().flat_map(|line| without_comment(line).split(','));
    for entry in entries.filter(|entry| !entry.trim().is_empty()) {
        let (key, value) = entry.split_once(':').unwrap_or((entry, ""));
        let [key, value] =
            [key.trim().trim_start_matches("- "), value].map(|word| word.trim().trim_matches(['"', '\'']));
        let flag = match (key, value) {
            (FUNCTION, name) => {
                let name = name.trim_start_matches("rocblas_").trim_end_matches("_64");
                match name.split_at_checked(1).filter(|(_, rest)| rest.starts_with("gemm")) {
                    Some((precision, name)) => command.words.extend(["-f", name, "-r", precision].map(String::from)),
                    None => command.words.extend(["-f", name].map(String::from)),
                }
                continue;
            }
            ("call_count", count) if let Ok(calls) = count.parse() => {
                command.calls = calls;
                continue;
            }
            ("atomics_mode", _) | (_, "false") => continue,
            (_, "true") => format!("--{key}"),
            ("transA" | "transB", _) => format!("--transpose{}={value}", &key[5..]),
            ("M" | "N" | "K", _) => format!("--size{}={value}", key.to_ascii_lowercase()),
            _ => format!("--{key}={value}"),
        };
        command.words.push(flag);
    }
    command
}
