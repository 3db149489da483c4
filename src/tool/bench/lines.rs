//! Finding the command lines in a log, a script or a bug report.

use anyroc_core::ops::command::CONVOLUTIONS;
use serde_json::Value;

/// How the programs are named. A line's other text, such as a log's prefix or a path, is dropped.
pub const MIOPEN_DRIVER: &str = "MIOpenDriver";
pub const ROCBLAS_BENCH: &str = "rocblas-bench";
pub const HIPBLAS_BENCH: &str = "hipblas-bench";
pub const HIPBLASLT_BENCH: &str = "hipblaslt-bench";
pub const PROGRAMS: [&str; 4] = [MIOPEN_DRIVER, ROCBLAS_BENCH, HIPBLAS_BENCH, HIPBLASLT_BENCH];

/// How our own log begins a call that no program has a line for.
const OTHER_CALL: &str = "anyroc: call of ";

/// Signs of a command for a program whose name is in a variable.
const LOOK_ALIKES: [&str; 3] = ["-f gemm", "--function gemm", "function: gemm"];

const SEPARATORS: [char; 3] = [';', '&', '|'];
const BACKSLASH: &str = "\\";
const QUOTES: [char; 5] = ['"', '\'', '`', '“', '”'];

pub struct Command {
    /// The number of its first line, from 1.
    pub line: usize,
    /// The program's name comes first. In a call that no program has a line for, the operation's does.
    pub words: Vec<String>,
    pub calls: usize,
}

#[derive(Default)]
pub struct Found {
    pub commands: Vec<Command>,
    /// The lines that look like a command and were not read as one.
    pub unread: Vec<usize>,
    /// Whether the last command reached the end of the last line, so that the next may continue it.
    is_open: bool,
}

pub fn find(text: &str) -> Found {
    let mut found = Found::default();
    for (line, number) in text.lines().zip(1..) {
        match serde_json::from_str::<Value>(line.trim().trim_end_matches(',')) {
            Ok(json) if json.is_string() || json.is_array() || json.is_object() => {
                text_of(&json).lines().for_each(|line| found.read(line, number));
            }
            _ => found.read(line, number),
        }
    }
    found.unread.dedup();
    found
}

/// The strings in a JSON value, one a line. An array of single words is a program's arguments.
fn text_of(json: &Value) -> String {
    match json {
        Value::Array(items) => {
            let parts = Vec::from_iter(items.iter().map(text_of));
            parts.join(if parts.iter().any(|part| part.contains(char::is_whitespace)) { "\n\n" } else { " " })
        }
        Value::Object(entries) => Vec::from_iter(entries.values().map(text_of)).join("\n\n"),
        Value::String(text) => text.clone(),
        scalar => scalar.to_string(),
    }
}

/// Where a command's program is named, and where its arguments begin.
struct Start {
    program: &'static str,
    at: usize,
    arguments: usize,
}

impl Found {
    fn read(&mut self, text: &str, line: usize) {
        let mut open = self.commands.last_mut().filter(|_| self.is_open);
        let follows_backslash = open.as_mut().is_some_and(|open| open.words.pop_if(|word| word == BACKSLASH).is_some());
        if let Some((_, call)) = text.split_once(OTHER_CALL) {
            self.is_open = false;
            let words = call.split(':').take(1).map(String::from).collect();
            return self.commands.push(Command { line, words, calls: 1 });
        }
        let last_word = open.as_ref().and_then(|open| open.words.last()).map_or("", String::as_str);
        let (starts, has_other_mention) = starts_in(text, last_word);

        // What comes before a command is its prefix, unless a separator ends another command there.
        let head = starts.first().map_or(text, |first| &text[..first.at]);
        let words = words_of(head.trim_start_matches(['>', ' ']), "");
        let has_stray_flags =
            matches!(&words[..], [a, value, b, ..] if is_flag(a) && value.parse::<f64>().is_ok() && is_flag(b));
        let open = open.filter(|open| {
            (starts.is_empty() || head.contains(SEPARATORS))
                && (follows_backslash || is_rest_of_command(&open.words, &words))
        });
        let continues = open.map(|open| open.words.extend(words)).is_some();
        let is_trace =
            head.split([',', ' ']).any(|word| word.starts_with("rocblas_") && head.contains(&format!("{word},")));
        let looks_alike = is_trace || has_stray_flags || LOOK_ALIKES.iter().any(|sign| head.contains(sign));
        if has_other_mention || (looks_alike && !continues) {
            self.unread.push(line);
        }
        self.is_open = continues && !text.contains(SEPARATORS);

        for (number, start) in starts.iter().enumerate() {
            let end = starts.get(number + 1).map_or(text.len(), |next| without_path(&text[..next.at]).len());
            let arguments = &text[start.arguments..end.max(start.arguments)];
            let words = [start.program.into()].into_iter().chain(arguments_of(arguments, &text[..start.at])).collect();
            self.commands.push(Command { line, words, calls: 1 });
            self.is_open = !arguments.contains(SEPARATORS);
        }
    }
}

/// Takes off the folders that lead to the next program.
fn without_path(text: &str) -> &str {
    if text.ends_with(['/', '\\']) {
        text.trim_end_matches(|mark: char| {
            !mark.is_whitespace() && !SEPARATORS.contains(&mark) && !QUOTES.contains(&mark)
        })
    } else {
        text
    }
}

pub fn is_convolution(word: &str) -> bool {
    CONVOLUTIONS.iter().any(|&(name, _)| name == word)
}

pub fn is_flag(word: &str) -> bool {
    let name = word.strip_prefix("--").or(word.strip_prefix('-'));
    name.is_some_and(|name| name.starts_with(|first: char| first != '-' && first != '>'))
}

/// A narrow window wraps a command anywhere. Dropping the rest would put defaults in place of its sizes.
fn is_rest_of_command(start: &[String], words: &[String]) -> bool {
    let Some(first) = words.first() else { return false };
    let (is_number, lacks_value) = (first.parse::<f64>().is_ok(), start.last().is_some_and(|last| is_flag(last)));
    is_flag(first)
        || words.get(1).map_or(is_number && lacks_value, |second| is_flag(second) && (is_number || lacks_value))
}

/// The commands of a line in order, and whether it also names a program without one. `last_word` comes before the line.
fn starts_in(text: &str, last_word: &str) -> (Vec<Start>, bool) {
    let (mut starts, mut has_other_mention, lower) = (Vec::new(), false, text.to_ascii_lowercase());
    for program in PROGRAMS {
        for (at, _) in lower.match_indices(&program.to_ascii_lowercase()) {
            let rest = text[at + program.len()..].trim_start_matches(".exe");
            // Only the first words count here, and a line may hold thousands of commands.
            let words = arguments_of(&rest[..rest.floor_char_boundary(200)], "");
            // Prose mentions the programs too, but with no flag in this place.
            let first_flag = words.iter().take(1 + usize::from(program == MIOPEN_DRIVER)).next_back();
            let has_flags = first_flag.is_some_and(|word| is_flag(word) || word == BACKSLASH);
            let has_defaults = program == MIOPEN_DRIVER && matches!(&words[..], [only] if is_convolution(only));
            if has_flags || has_defaults {
                starts.push(Start { program, at, arguments: text.len() - rest.len() });
            } else {
                has_other_mention |= !rest.starts_with(['/', '\\']);
            }
        }
    }
    // A list may leave out MIOpenDriver's name, and a script may have it in a variable.
    for (at, _) in text.match_indices("conv") {
        let (before, mut words) = (&text[..at], text[at..].split_whitespace());
        let (Some(true), Some(flag)) = (words.next().map(is_convolution), words.next()) else { continue };
        let previous = before.split_whitespace().next_back().unwrap_or(last_word);
        let is_argument = ["-m", "--mode"].contains(&previous)
            || starts.iter().any(|start| {
                text.get(start.arguments..at)
                    .is_some_and(|gap| gap.chars().all(|mark| mark.is_whitespace() || QUOTES.contains(&mark)))
            });
        let begins_command = before.trim().is_empty() || before.trim_end().ends_with(SEPARATORS);
        let begins_word = before.ends_with(|mark: char| mark.is_whitespace() || QUOTES.contains(&mark));
        let is_start = match begins_command {
            true => is_flag(flag) || flag == BACKSLASH,
            false => begins_word && !is_flag(previous) && ["-n", "--batchsize"].contains(&flag),
        };
        if is_start && !is_argument {
            starts.push(Start { program: MIOPEN_DRIVER, at, arguments: at });
        }
    }
    starts.sort_by_key(|start| start.at);
    (starts, has_other_mention)
}

fn arguments_of(after: &str, before: &str) -> Vec<String> {
    match after.strip_prefix(QUOTES) {
        // Each word is an item of a list, as Python prints one.
        Some(rest) if rest.starts_with(',') => {
            words_of(&rest.split(']').next().unwrap_or_default().replace(',', " "), "")
        }
        // A quotation that closes at once held only the program's path.
        Some(rest) => words_of(rest, ""),
        None => words_of(after, before),
    }
}

/// The words up to the end of a quotation that `before` opened, or to where a shell would end the command.
fn words_of(text: &str, before: &str) -> Vec<String> {
    let closes_quotation = |mark: char| QUOTES.contains(&mark) && before.matches(mark).count() % 2 == 1;
    let text = text.split(" 2>").next().unwrap_or_default();
    let command = text.split(|mark| "|;&>”\x1b".contains(mark) || closes_quotation(mark)).next().unwrap_or_default();
    let command = command.trim_end_matches(|mark: char| mark.is_whitespace() || ",)".contains(mark));
    let (command, end) = command.strip_suffix(BACKSLASH).map_or((command, None), |start| (start, Some(BACKSLASH)));
    let words = command.split_whitespace().take_while(|word| !word.starts_with('#')).chain(end);
    words.map(|word| with_plain_dashes(word.trim_matches(QUOTES))).filter(|word| !word.is_empty()).collect()
}

/// Word processors turn one or two hyphens into a dash.
fn with_plain_dashes(word: &str) -> String {
    match word.strip_prefix(['–', '—', '−']) {
        Some(name) if name.chars().count() > 1 && name.starts_with(char::is_alphabetic) => format!("--{name}"),
        Some(name) => format!("-{name}"),
        None => word.into(),
    }
}
