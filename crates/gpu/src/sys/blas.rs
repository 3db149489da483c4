//! What cuBLAS and rocBLAS share: routines whose arguments are all integers and pointers.

use std::ffi::c_int;

use anyroc_core::error::Result;

use super::{Dialect, Handle, Library};

/// After the handle.
pub const MAX_ARGUMENTS: usize = 18;

/// A value of one of BLAS's enums.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BlasEnum {
    NoTrans,
    Trans,
    ConjTrans,
    Upper,
    Lower,
    NonUnit,
    Unit,
    Left,
    Right,
}

impl BlasEnum {
    pub const fn number(self, dialect: Dialect) -> c_int {
        let numbers = match self {
            Self::NoTrans => [0, 111],
            Self::Trans => [1, 112],
            Self::ConjTrans => [2, 113],
            Self::Upper => [1, 121],
            Self::Lower => [0, 122],
            Self::NonUnit => [0, 131],
            Self::Unit => [1, 132],
            Self::Left => [0, 141],
            Self::Right => [1, 142],
        };
        numbers[dialect as usize]
    }
}

type Word = usize;

/// Any routine. On 64-bit Linux an int or a pointer takes one register or one stack word, and the caller clears the
/// stack, so a routine finds its own arguments at the front of a longer list.
#[derive(Clone, Copy)]
#[rustfmt::skip]
pub struct Routine(unsafe extern "C" fn(
    Handle, Word, Word, Word, Word, Word, Word, Word, Word, Word, Word, Word, Word, Word, Word, Word, Word, Word, Word,
) -> c_int);

impl Routine {
    pub fn find(library: &Library, symbol: &str) -> Result<Self> {
        // SAFETY: `call` leaves the arguments to its caller.
        unsafe { library.function(symbol) }.map(Self)
    }

    /// # Safety
    /// The list must start with the routine's arguments.
    pub unsafe fn call(self, handle: Handle, words: [Word; MAX_ARGUMENTS]) -> c_int {
        let [a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r] = words;
        // SAFETY: the caller vouches for the arguments.
        unsafe { (self.0)(handle, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r) }
    }
}
