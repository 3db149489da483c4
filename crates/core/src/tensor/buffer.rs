//! The caller's device buffers, borrowed for one call.
#![allow(unsafe_code)]

/// The widest access that kernels and vendor libraries make, and so the alignment that they profit from.
pub const VECTOR_BYTES: usize = 16;

/// The alignment of scratch memory, which is also that of `hipMalloc`.
pub const SCRATCH_ALIGNMENT: usize = 256;

/// Memory that a call may read. It may share bytes with an [`Output`] of the same call.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Input {
    address: usize,
    bytes: usize,
}

impl Input {
    /// An operand that the call does not use.
    pub const NONE: Self = Self { address: 0, bytes: 0 };

    /// # Safety
    /// The range must be aligned for its elements and readable by the device that runs the call, until that call's
    /// work is done. Nothing else may write its elements meanwhile.
    pub const unsafe fn new(address: usize, bytes: usize) -> Self {
        Self { address, bytes }
    }

    pub const fn address(self) -> usize {
        self.address
    }

    pub const fn bytes(self) -> usize {
        self.bytes
    }

    pub const fn is_none(self) -> bool {
        self.bytes == 0
    }

    /// Whether the two ranges have a byte in common. The strided arrays in them may still be disjoint.
    #[inline(always)]
    pub const fn intersects(self, other: Self) -> bool {
        self.address.wrapping_sub(other.address) < other.bytes && self.bytes > 0
            || other.address.wrapping_sub(self.address) < self.bytes && other.bytes > 0
    }

    /// The part from byte `offset` on.
    pub fn skip(self, offset: usize) -> Self {
        assert!(offset <= self.bytes, "offset {offset} is outside a buffer of {} bytes", self.bytes);
        Self { address: self.address + offset, bytes: self.bytes - offset }
    }
}

/// Memory that a call may read and write. It dereferences to an [`Input`] over the same bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Output(Input);

impl Output {
    /// An operand that the call does not use.
    pub const NONE: Self = Self(Input::NONE);

    /// # Safety
    /// As for [`Input::new`], and the range must be writable too. Nothing else may read its elements meanwhile.
    pub const unsafe fn new(address: usize, bytes: usize) -> Self {
        Self(Input { address, bytes })
    }

    /// The part from byte `offset` on.
    pub fn skip(self, offset: usize) -> Self {
        Self(self.0.skip(offset))
    }

    /// The first `bytes` bytes.
    pub fn first(self, bytes: usize) -> Self {
        assert!(bytes <= self.bytes, "{bytes} bytes do not fit a buffer of {}", self.bytes);
        Self(Input { bytes, ..self.0 })
    }
}

impl std::ops::Deref for Output {
    type Target = Input;

    fn deref(&self) -> &Input {
        &self.0
    }
}

/// A rocBLAS alpha or beta, in either pointer mode.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Scalar {
    /// Exact for every scalar type: f16, f32, f64 and i32.
    Host(f64),
    /// One element of the problem's scalar type, read when the work runs.
    Device(Input),
}
