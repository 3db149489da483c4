//! Response files: `@file` stands for the arguments in that file.

use std::ffi::{OsStr, OsString};
use std::fs;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::Path;

use crate::error::{Error, Result};

/// A file that names itself would go on for ever.
const MAX_DEPTH: usize = 32;

pub fn expand(arguments: impl IntoIterator<Item = OsString>) -> Result<Vec<OsString>> {
    let mut expanded = Vec::new();
    arguments.into_iter().try_for_each(|argument| add(argument, 0, &mut expanded))?;
    Ok(expanded)
}

fn add(argument: OsString, depth: usize, expanded: &mut Vec<OsString>) -> Result<()> {
    let Some(file) = argument.as_bytes().strip_prefix(b"@").map(|name| Path::new(OsStr::from_bytes(name))) else {
        expanded.push(argument);
        return Ok(());
    };
    if depth == MAX_DEPTH {
        return Err(format!("the response file {} includes itself", file.display()).into());
    }
    split(&fs::read(file).map_err(Error::at(file))?).into_iter().try_for_each(|inner| add(inner, depth + 1, expanded))
}

/// As GCC does: at white space, with quotes of either kind and backslashes.
pub fn split(text: &[u8]) -> Vec<OsString> {
    let (mut words, mut word, mut quote, mut bytes) = (Vec::new(), None::<Vec<u8>>, None, text.iter().copied());
    while let Some(byte) = bytes.next() {
        match byte {
            b'\\' => word.get_or_insert_default().extend(bytes.next()),
            _ if quote == Some(byte) => quote = None,
            b'"' | b'\'' if quote.is_none() => {
                word.get_or_insert_default();
                quote = Some(byte);
            }
            _ if quote.is_none() && byte.is_ascii_whitespace() => words.extend(word.take()),
            _ => word.get_or_insert_default().push(byte),
        }
    }
    words.into_iter().chain(word).map(OsString::from_vec).collect()
}

#[test]
fn quotes_and_backslashes_keep_words_together() {
    assert_eq!(split(br#" -DA="x y" 'it"s' a\ b ""  -c"#), ["-DA=x y", "it\"s", "a b", "", "-c"]);
}
