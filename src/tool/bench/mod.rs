//! `anyroc bench`.

mod arrays;
mod convolution;
mod flags;
mod gemm;
mod hipblas;
mod lines;
mod measure;
mod profile;
mod report;

use std::collections::{BTreeMap, HashMap};
use std::ffi::OsString;
use std::io::{self, IsTerminal, Read, Write};
use std::path::Path;
use std::process::ExitCode;

use anyroc_core::error::Result;
use anyroc_core::log::warn;
use anyroc_core::ops::command::CONVOLUTIONS;
use anyroc_core::{ensure, error};

use self::lines::{Command, HIPBLAS_BENCH, HIPBLASLT_BENCH, MIOPEN_DRIVER, PROGRAMS, ROCBLAS_BENCH, is_convolution};
use self::measure::{Verdict, Workload};
use super::Outcome;
use crate::backend;

const EXAMPLES: &str = "Examples:
  anyroc bench MIOpenDriver conv -n 8 -c 64 -H 56 -W 56 -k 64 -y 3 -x 3 -p 1 -q 1 -F 1
  anyroc bench rocblas-bench -f gemm -r f32_r -m 1024 -n 1024 -k 1024
  ANYROC_LOG=1 ./program 2> calls.log; anyroc bench --json calls.log";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Options {
    /// Print JSON instead of tables
    #[arg(long)]
    json: bool,
    /// Only print each distinct problem's command line, as it was understood
    #[arg(long, conflicts_with = "json")]
    list: bool,
    /// The device's number
    #[arg(long, default_value_t = 0)]
    device: usize,
    /// A command line, or files that hold some among other text; - or nothing is standard input
    #[arg(trailing_var_arg = true, allow_hyphen_values = true, value_name = "COMMAND | FILE")]
    input: Vec<OsString>,
}

/// One distinct problem.
struct Item {
    command: String,
    calls: usize,
    workload: Box<dyn Workload>,
}

#[derive(Default)]
struct Worklist {
    items: Vec<Item>,
    indices: HashMap<String, usize>,
    /// How many lines were about each operation that has no benchmark.
    skipped: BTreeMap<String, usize>,
    bad_lines: usize,
}

pub fn main(mut options: Options) -> Outcome {
    // These may follow the input too, since none of the programs has such flags.
    options.json |= options.input.extract_if(.., |word| word == "--json").count() > 0;
    options.list |= options.input.extract_if(.., |word| word == "--list").count() > 0;
    let mut worklist = Worklist::default();
    for (name, text) in texts(&options.input)? {
        worklist.add(&name, &text);
    }
    if !worklist.skipped.is_empty() {
        let counts: Vec<_> = worklist.skipped.iter().map(|(name, count)| format!("{name} ({count})")).collect();
        warn(format_args!("only convolutions and GEMMs are run; skipped lines: {}", counts.join(", ")));
    }
    if worklist.items.is_empty() && worklist.bad_lines == 0 {
        return Err("the input has no `MIOpenDriver conv…` or `rocblas-bench -f gemm…` line with work to do".into());
    }
    let is_right = match options.list || worklist.items.is_empty() {
        true => worklist.items.iter().try_for_each(|item| writeln!(io::stdout(), "{}", item.command)).map(|()| true)?,
        false => run(&worklist.items, &options)?,
    };
    Ok(if is_right && worklist.bad_lines == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

/// Each source's name and text.
fn texts(input: &[OsString]) -> Result<Vec<(String, String)>> {
    let words: Vec<_> = input.iter().map(|word| word.to_string_lossy()).collect();
    let is_typed =
        |word: &str| (word.starts_with('-') && word != "-") || word.contains(" -") && !Path::new(word).exists();
    let starts_line = |word: &str| PROGRAMS.iter().any(|program| word.contains(program));
    // A command needs no flags, and its program may well exist as a file.
    let names_operation = match &words[..] {
        [program, operation, ..] if program.trim_end_matches(".exe").ends_with(MIOPEN_DRIVER) => {
            !Path::new(&**operation).exists()
        }
        [first, ..] => first.split_whitespace().last().is_some_and(is_convolution) && !Path::new(&**first).exists(),
        [] => false,
    };
    if names_operation || words.iter().any(|word| is_typed(word)) {
        let mut text = String::from(match &words[0] {
            first if first.starts_with('-') => ROCBLAS_BENCH,
            first if is_convolution(first) => MIOPEN_DRIVER,
            _ => "",
        });
        words.iter().for_each(|word| text.extend([if starts_line(word) { "\n" } else { " " }, word]));
        return Ok(vec![(String::new(), text)]);
    }
    ensure!(
        !input.is_empty() || !io::stdin().is_terminal(),
        InvalidValue,
        "give a command line or a file\n\n{EXAMPLES}"
    );
    let read = |name: &OsString| {
        let (mut bytes, is_piped) = (Vec::new(), name == "-");
        let outcome = if is_piped { io::stdin().read_to_end(&mut bytes).map(|_| bytes) } else { std::fs::read(name) };
        let name = if is_piped { "standard input".into() } else { name.display().to_string() };
        let bytes = outcome.map_err(|error| error!(InvalidValue, "{name}: {error}"))?;
        Ok((name, encoding_rs::UTF_8.decode(&bytes).0.into_owned()))
    };
    if input.is_empty() { read(&"-".into()).map(|text| vec![text]) } else { input.iter().map(read).collect() }
}

enum Parsed {
    Cases(Vec<Box<dyn Workload>>),
    /// The name of an operation that has no benchmark.
    Other(String),
}

/// `note` says how an ambiguous command was read.
fn parse(words: &[String], note: &dyn Fn(String)) -> Result<Parsed> {
    match (words[0].as_str(), &words[1..]) {
        (MIOPEN_DRIVER, [operation, flags @ ..]) => match CONVOLUTIONS.iter().find(|(name, _)| name == operation) {
            Some(&(_, data_type)) => convolution::cases(data_type, flags, note).map(Parsed::Cases),
            None => Ok(Parsed::Other(operation.clone())),
        },
        (HIPBLAS_BENCH, flags) => parse(&hipblas::from_hipblas(flags)?, note),
        (HIPBLASLT_BENCH, flags) => parse(&hipblas::from_hipblaslt(flags, note)?, note),
        (ROCBLAS_BENCH, flags) => {
            let mut parts = flags.iter().flat_map(|word| word.split('='));
            let function = parts.find(|word| ["-f", "--function"].contains(word)).and_then(|_| parts.next());
            ensure!(
                !flags.iter().any(|word| word.starts_with("--yaml")),
                InvalidValue,
                "give the YAML file itself to anyroc bench"
            );
            match function.ok_or_else(|| error!(InvalidValue, "it names no function, as in -f gemm"))? {
                name if gemm::FUNCTIONS.contains(&name) => gemm::cases(flags).map(Parsed::Cases),
                name => Ok(Parsed::Other(name.into())),
            }
        }
        (operation, _) => Ok(Parsed::Other(operation.into())),
    }
}

impl Worklist {
    /// A bad line is reported at once, and the others still run.
    fn add(&mut self, source: &str, text: &str) {
        let location = |line: usize| if source.is_empty() { String::new() } else { format!("{source}:{line}: ") };
        let mut text = text.replace("\r\n", "\n").replace('\r', "\n");
        let (mut commands, truncated) = profile::extract(&mut text);
        let found = lines::find(&text);
        commands.extend(found.commands);
        commands.sort_by_key(|command| command.line);
        for line in truncated {
            self.bad_lines += 1;
            warn(format_args!("{}a rocBLAS profile record is cut short", location(line)));
        }

        // A log repeats a few lines very often.
        let (mut distinct, mut indices) = (Vec::<Command>::new(), HashMap::new());
        for command in commands {
            let index = *indices.entry(command.words.clone()).or_insert(distinct.len());
            match distinct.get_mut(index) {
                Some(first) => first.calls = first.calls.saturating_add(command.calls),
                None => distinct.push(command),
            }
        }
        for Command { line, words, calls } in distinct {
            match parse(&words, &|note| warn(format_args!("{}{}: {note}", location(line), words[0]))) {
                Ok(Parsed::Cases(cases)) if cases.is_empty() => self.skip("empty GEMM".into(), calls),
                Ok(Parsed::Cases(cases)) => cases.into_iter().for_each(|workload| self.add_case(workload, calls)),
                Ok(Parsed::Other(operation)) => self.skip(operation, calls),
                Err(error) => {
                    self.bad_lines += 1;
                    warn(format_args!("{}{}: {error}", location(line), words[0]));
                }
            }
        }
        if let [first, others @ ..] = &found.unread[..] {
            let others =
                if others.is_empty() { String::new() } else { format!(", here and in {} more lines", others.len()) };
            warn(format_args!("{}skipped text that only looks like a command{}", location(*first), others));
        }
    }

    fn skip(&mut self, operation: String, calls: usize) {
        let count = self.skipped.entry(operation).or_default();
        *count = count.saturating_add(calls);
    }

    fn add_case(&mut self, workload: Box<dyn Workload>, calls: usize) {
        let command = workload.command();
        let index = *self.indices.entry(command.clone()).or_insert(self.items.len());
        match self.items.get_mut(index) {
            Some(item) => item.calls = item.calls.saturating_add(calls),
            None => self.items.push(Item { command, calls, workload }),
        }
    }
}

/// Says whether every case ran, and every solver that took one got it right.
fn run(items: &[Item], options: &Options) -> Result<bool, Box<dyn std::error::Error>> {
    let backend = backend::active()?;
    if options.device >= backend.device_count() {
        return Err(
            format!("--device is {}, but the device count is {}", options.device, backend.device_count()).into()
        );
    }
    let (device, name) = (backend.device(options.device)?, backend.properties(options.device)?.name);
    let (mut out, mut cases, mut failures) = (io::stdout(), Vec::new(), 0);
    // Tables on a terminal show the progress themselves.
    let shows_progress = items.len() > 1 && (options.json || !out.is_terminal());
    if !options.json {
        writeln!(out, "{}: {name}", backend.name())?;
    }
    for (item, number) in items.iter().zip(1..) {
        let calls = if item.calls > 1 { format!("  # {} calls", item.calls) } else { String::new() };
        let heading = format!("[{number}/{}] {}{calls}", items.len(), item.command);
        if !options.json {
            writeln!(out, "\n{heading}")?;
        }
        if shows_progress {
            warn(format_args!("problem {number} of {}", items.len()));
        }
        let mut rows = item.workload.measure(device);
        rows.iter_mut().for_each(|rows| report::sort(rows));
        let is_acceptable = |row: &measure::Row| matches!(row.verdict, Verdict::Right(_) | Verdict::Refused(_));
        let is_right = rows
            .as_ref()
            .is_ok_and(|rows| matches!(rows[0].verdict, Verdict::Right(_)) && rows.iter().all(is_acceptable));
        failures += usize::from(!is_right);
        match options.json {
            true => cases.push(report::json(item, &rows)),
            false => report::table(&mut out, item, &rows)?,
        }
    }
    if options.json {
        writeln!(out, "{:#}", serde_json::json!({ "backend": backend.name(), "device": name, "problems": cases }))?;
    }
    if failures > 0 {
        warn(format_args!("{failures} of {} problems failed", items.len()));
    }
    Ok(failures == 0)
}
