//! What the parsers of the two programs' flags share.

use anyroc_core::error;
use anyroc_core::error::Result;
use anyroc_core::ops::command::PRECISIONS;
use anyroc_core::tensor::DataType;
use clap::{Arg, Parser};

/// Flags that change nothing about the problem, with their letters. Their values are dropped.
pub type Ignored = [(&'static str, Option<char>)];

/// As in both programs, a flag that comes twice counts as the later one says.
pub fn parse<Flags: Parser>(words: &[String], ignored: &Ignored) -> Result<Flags> {
    let ignored = ignored.iter().map(|&(name, letter)| Arg::new(name).long(name).short(letter).num_args(0..=1));
    let command = Flags::command().no_binary_name(true).disable_help_flag(true).args_override_self(true).args(ignored);
    let matches = command.mut_args(|flag| {
        let takes_value = flag.get_action().takes_values();
        flag.allow_negative_numbers(takes_value)
    });
    matches.try_get_matches_from(words).and_then(|matches| Flags::from_arg_matches(&matches)).map_err(|error| {
        let text = error.to_string();
        let gist = text.lines().take_while(|line| !line.starts_with("Usage:") && !line.starts_with("For more"));
        let gist: Vec<_> = gist.map(str::trim).filter(|line| !line.is_empty() && !line.contains("-- -")).collect();
        error!(InvalidValue, "{}", gist.join("; ").trim_start_matches("error: "))
    })
}

pub fn precision(word: &str) -> Result<DataType> {
    let letters = ["s", "h", "b", "d", "c", "z"].into_iter().zip(PRECISIONS.map(|(_, data_type)| data_type));
    let known = PRECISIONS.into_iter().chain(letters).find(|(known, _)| known.eq_ignore_ascii_case(word));
    let words = || PRECISIONS.map(|(word, _)| word).join(", ");
    known.map(|(_, data_type)| data_type).ok_or_else(|| error!(InvalidValue, "it must be one of {}", words()))
}

pub fn finite(word: &str) -> Result<f64> {
    word.parse()
        .ok()
        .filter(|number: &f64| number.is_finite())
        .ok_or_else(|| error!(InvalidValue, "it must be a number"))
}
