//! Element types.

use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum DataType {
    F16,
    Bf16,
    F32,
    F64,
    I8,
    I32,
    I64,
    /// 8-bit floats, with which only a matmul and a transform compute. These are AMD's FNUZ forms of E4M3 and E5M2.
    F8,
    Bf8,
    /// The OCP standard's.
    E4M3,
    E5M2,
    /// A real and an imaginary f32, or f64. Only BLAS takes these.
    C32,
    C64,
}

impl DataType {
    pub const FLOATS: [Self; 4] = [Self::F32, Self::F16, Self::Bf16, Self::F64];

    pub const fn size(self) -> usize {
        match self {
            Self::I8 | Self::F8 | Self::Bf8 | Self::E4M3 | Self::E5M2 => 1,
            Self::F16 | Self::Bf16 => 2,
            Self::F32 | Self::I32 => 4,
            Self::F64 | Self::I64 | Self::C32 => 8,
            Self::C64 => 16,
        }
    }

    /// Whether this is one of [`Self::FLOATS`].
    pub const fn is_float(self) -> bool {
        matches!(self, Self::F16 | Self::Bf16 | Self::F32 | Self::F64)
    }

    pub const fn is_float8(self) -> bool {
        matches!(self, Self::F8 | Self::Bf8 | Self::E4M3 | Self::E5M2)
    }

    pub const fn is_complex(self) -> bool {
        matches!(self, Self::C32 | Self::C64)
    }

    /// The type of a complex number's two parts. Any other type is its own.
    pub const fn part(self) -> Self {
        match self {
            Self::C32 => Self::F32,
            Self::C64 => Self::F64,
            real => real,
        }
    }

    /// The type in which products of this one are accumulated.
    pub const fn accumulator(self) -> Self {
        match self {
            Self::F16 | Self::Bf16 | Self::F32 | Self::F8 | Self::Bf8 | Self::E4M3 | Self::E5M2 => Self::F32,
            Self::I8 | Self::I32 => Self::I32,
            Self::F64 | Self::I64 | Self::C32 | Self::C64 => self,
        }
    }

    pub const fn name(self) -> &'static str {
        match self {
            Self::F16 => "f16",
            Self::Bf16 => "bf16",
            Self::F32 => "f32",
            Self::F64 => "f64",
            Self::I8 => "i8",
            Self::I32 => "i32",
            Self::I64 => "i64",
            Self::F8 => "f8",
            Self::Bf8 => "bf8",
            Self::E4M3 => "e4m3",
            Self::E5M2 => "e5m2",
            Self::C32 => "c32",
            Self::C64 => "c64",
        }
    }
}

impl fmt::Display for DataType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}
