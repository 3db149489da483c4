//! The one error type. `abi/` turns its kind into each interface's status and keeps its message for the caller.

use std::any::Any;
use std::fmt;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorKind {
    /// A null, destroyed or wrong-kind handle or descriptor.
    InvalidHandle,
    InvalidPointer,
    InvalidSize,
    InvalidValue,
    /// A descriptor with no dimensions, which MIOpen reports apart from other bad values.
    InvalidRank,
    /// A valid request that this solver, back end or library does not take.
    Unsupported,
    OutOfMemory,
    /// The back end could not start.
    NoDevice,
    /// An error that HIP has its own `hipError_t` number for.
    Hip(u32),
    /// The same for MIOpen and `miopenStatus_t`.
    Miopen(u32),
    /// The same for hipBLAS, hipBLASLt and `hipblasStatus_t`.
    Hipblas(u32),
    Internal,
}

/// Boxed, so that a `Result<()>` is one register on the hot path.
#[derive(Clone, Debug)]
pub struct Error(Box<(ErrorKind, String)>);

impl Error {
    #[cold]
    pub fn new(kind: ErrorKind, message: impl fmt::Display) -> Self {
        Self(Box::new((kind, message.to_string())))
    }

    #[cold]
    pub fn from_panic(payload: Box<dyn Any + Send>) -> Self {
        let text = payload.downcast_ref::<String>().map(String::as_str).or(payload.downcast_ref::<&str>().copied());
        Self::new(ErrorKind::Internal, format_args!("a bug in anyroc: {}", text.unwrap_or("a panic without a message")))
    }

    pub fn kind(&self) -> ErrorKind {
        self.0.0
    }

    /// Puts the argument or step that failed in front of the message.
    #[cold]
    pub fn about(self, subject: impl fmt::Display) -> Self {
        Self::new(self.kind(), format_args!("{subject}: {self}"))
    }

    /// For an error that came after some output was written: the dispatcher then tries no other solver.
    #[cold]
    pub fn after_output(self) -> Self {
        const HIP_OUT_OF_MEMORY: u32 = 2;
        let kind = match self.kind() {
            ErrorKind::OutOfMemory => ErrorKind::Hip(HIP_OUT_OF_MEMORY),
            ErrorKind::Unsupported => ErrorKind::Internal,
            _ => return self,
        };
        Self::new(kind, format_args!("{self}, with the output partly written"))
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.1)
    }
}

impl std::error::Error for Error {}

/// `error!(InvalidSize, "lda is {lda}")` makes an [`Error`].
#[macro_export]
macro_rules! error {
    ($kind:ident $(($code:expr))?, $($message:tt)+) => {
        $crate::error::Error::new($crate::error::ErrorKind::$kind $(($code))?, format_args!($($message)+))
    };
}

/// `ensure!(lda >= m, InvalidSize, "lda is {lda}")` returns that error unless the condition holds.
#[macro_export]
macro_rules! ensure {
    ($condition:expr, $($error:tt)+) => {
        let holds: bool = $condition;
        if !holds {
            return Err($crate::error!($($error)+));
        }
    };
}
