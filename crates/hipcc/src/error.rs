use std::path::{Path, PathBuf};
use std::{fmt, io};

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug)]
pub enum Error {
    Message(String),
    /// A child process has said why it failed.
    Reported,
    /// Device code that only an AMD GPU can run.
    Unsupported(Vec<Unsupported>),
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Unsupported {
    /// `file:line:column` of the instruction, and then of each call that it was inlined into.
    pub locations: Vec<String>,
    pub function: String,
    pub reason: String,
}

impl Error {
    /// For `map_err`, where the operation was on `path`.
    pub fn at(path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |error| Self::Message(format!("{}: {error}", path.display()))
    }

    /// Blames the user's own lines, where they lead into the headers in `folders`.
    pub fn outside(mut self, folders: &[PathBuf]) -> Self {
        if let Self::Unsupported(list) = &mut self {
            let is_own = |location: &String| !folders.iter().any(|folder| Path::new(location).starts_with(folder));
            for Unsupported { locations, .. } in list.iter_mut() {
                locations.drain(..locations.iter().position(is_own).unwrap_or(0));
            }
            list.sort();
            list.dedup_by(|a, b| (a.locations.first(), &a.reason) == (b.locations.first(), &b.reason));
        }
        self
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Message(message) => writeln!(f, "hipcc: error: {message}"),
            Self::Reported => Ok(()),
            Self::Unsupported(list) => {
                list.iter().try_for_each(|unsupported| write!(f, "{unsupported}"))?;
                writeln!(f, "hipcc: note: ANYROC_HIPCC_TARGETS=rocm builds for AMD's GPUs alone")
            }
        }
    }
}

impl fmt::Display for Unsupported {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Some((first, callers)) = self.locations.split_first() else {
            return writeln!(f, "hipcc: error: in {}: {}", self.function, self.reason);
        };
        writeln!(f, "{first}: error: {}", self.reason)?;
        callers.iter().try_for_each(|caller| writeln!(f, "{caller}: note: called from here"))
    }
}

impl From<String> for Error {
    fn from(message: String) -> Self {
        Self::Message(message)
    }
}

impl From<&str> for Error {
    fn from(message: &str) -> Self {
        Self::Message(message.to_owned())
    }
}

impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        Self::Message(error.to_string())
    }
}

impl From<anyroc_fatbin::Error> for Error {
    fn from(error: anyroc_fatbin::Error) -> Self {
        Self::Message(error.to_string())
    }
}
