use std::fmt;

use crate::VERSION;

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Error {
    NotABundle,
    Damaged(String),
    /// Another version of the format, as its entries name it.
    Version(String),
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NotABundle => write!(f, "the bytes are not an uncompressed clang offload bundle"),
            Self::Damaged(why) => write!(f, "the fat binary is damaged: {why}"),
            Self::Version(version) => {
                write!(f, "the fat binary has format {version}, and this anyroc reads format {VERSION}")
            }
        }
    }
}

impl std::error::Error for Error {}
