//! One buffer of a case: what it holds before the call, and what it must hold after.

use anyroc_core::ops::blas::Matrix;
use anyroc_core::tensor::{DataType, Tensor};

use super::element::{decode, encode};
use super::estimate::{Allowance, Estimate};

/// Repeated, this byte is a NaN in every float type.
const POISON: u8 = 0xff;
/// Surrounds outputs. It is a small number in every float type, so a stray sum or a stray NaN both change it.
const SENTINEL: u8 = 0x3c;

/// Where the elements of an operand lie. Values are listed in the order of these offsets.
#[derive(Clone)]
pub struct Placement {
    data_type: DataType,
    offsets: Vec<usize>,
}

impl Placement {
    /// `dims` are lengths and strides, outermost first.
    pub fn new(data_type: DataType, origin: usize, dims: impl IntoIterator<Item = (usize, isize)>) -> Self {
        let mut offsets = vec![origin];
        for (len, stride) in dims {
            let mut next = Vec::with_capacity(offsets.len() * len);
            for start in offsets {
                next.extend((0..len as isize).map(|index| start.wrapping_add_signed(index * stride)));
            }
            offsets = next;
        }
        Self { data_type, offsets }
    }

    pub fn at(data_type: DataType, offsets: Vec<usize>) -> Self {
        Self { data_type, offsets }
    }

    pub fn scalar(data_type: DataType) -> Self {
        Self::new(data_type, 0, [])
    }

    /// In row-major order of the indices.
    pub fn tensor(tensor: &Tensor) -> Self {
        Self::permuted(tensor, 0..tensor.rank())
    }

    /// With the dimensions nested in `order`, outermost first.
    pub fn permuted(tensor: &Tensor, order: impl IntoIterator<Item = usize>) -> Self {
        let dims = order.into_iter().map(|dim| (tensor.lens()[dim], tensor.strides()[dim] as isize));
        Self::new(tensor.data_type, 0, dims)
    }

    /// Matrix by matrix, and row by row.
    pub fn rows(data_type: DataType, matrix: &Matrix) -> Self {
        let [batch, rows, columns] = matrix_dims(matrix);
        Self::new(data_type, matrix.origin(), [batch, rows, columns])
    }

    /// Matrix by matrix, and column by column.
    pub fn columns(data_type: DataType, matrix: &Matrix) -> Self {
        let [batch, rows, columns] = matrix_dims(matrix);
        Self::new(data_type, matrix.origin(), [batch, columns, rows])
    }
}

fn matrix_dims(matrix: &Matrix) -> [(usize, isize); 3] {
    let (row, column) = if matrix.transposed { (matrix.leading as isize, 1) } else { (1, matrix.leading as isize) };
    [(matrix.batch, matrix.batch_stride), (matrix.rows, row), (matrix.columns, column)]
}

enum Expected {
    Unchanged,
    Bits(Vec<u64>),
    Numbers(Vec<Estimate>),
}

/// It is an input, which must not change, until it is told what to expect.
pub struct Operand {
    pub(super) name: &'static str,
    placement: Placement,
    bits: Vec<u64>,
    expected: Expected,
    /// The number of the operand that this one's elements point into.
    pub(super) target: Option<usize>,
}

impl Operand {
    /// Holds what `next` gives, rounded to the type.
    pub fn new(name: &'static str, placement: Placement, mut next: impl FnMut() -> f64) -> Self {
        let data_type = placement.data_type;
        Self::from_bits(name, placement, || encode(data_type, next()))
    }

    pub fn from_values(name: &'static str, placement: Placement, values: &[f64]) -> Self {
        let mut values = values.iter();
        Self::new(name, placement, || *values.next().expect("a value for each element"))
    }

    /// Holds NaN, for what the call must not read.
    pub fn poisoned(name: &'static str, placement: Placement) -> Self {
        Self::from_bits(name, placement, || u64::from_le_bytes([POISON; 8]))
    }

    /// What `scalar` multiplies: poisoned if that is 0, or else filled from `next`.
    pub fn scaled_by(scalar: f64, name: &'static str, placement: Placement, next: impl FnMut() -> f64) -> Self {
        if scalar == 0.0 { Self::poisoned(name, placement) } else { Self::new(name, placement, next) }
    }

    /// Holds the low bytes of what `next` gives.
    pub fn from_bits(name: &'static str, placement: Placement, mut next: impl FnMut() -> u64) -> Self {
        let bits = placement.offsets.iter().map(|_| next()).collect();
        let mut operand = Self { name, placement, bits, expected: Expected::Unchanged, target: None };
        // Elements that share an offset must agree.
        let mut memory = vec![0; operand.bytes()];
        operand.write(&mut memory);
        operand.bits = operand.read(&memory).collect();
        operand
    }

    /// Holds the addresses of some bytes of another operand of the case.
    pub fn pointers(target: usize, mut offsets: impl ExactSizeIterator<Item = usize>) -> Self {
        let placement = Placement::new(DataType::I64, 0, [(offsets.len(), 1)]);
        let operand = Self::from_bits("a list", placement, || offsets.next().unwrap_or_default() as u64);
        Self { target: Some(target), ..operand }
    }

    pub fn name(&self) -> &'static str {
        self.name
    }

    pub fn values(&self) -> Vec<f64> {
        self.bits.iter().map(|&bits| decode(self.placement.data_type, bits)).collect()
    }

    pub fn bits(&self) -> &[u64] {
        &self.bits
    }

    pub fn expecting(self, estimates: impl IntoIterator<Item = Estimate>) -> Self {
        let estimates: Vec<_> = estimates.into_iter().collect();
        assert_eq!(estimates.len(), self.bits.len(), "the reference must give each element of {}", self.name);
        Self { expected: Expected::Numbers(estimates), ..self }
    }

    pub fn expecting_bits(self, bits: Vec<u64>) -> Self {
        assert_eq!(bits.len(), self.bits.len(), "the reference must give each element of {}", self.name);
        Self { expected: Expected::Bits(bits), ..self }
    }

    pub(super) fn element_size(&self) -> usize {
        self.placement.data_type.size()
    }

    pub(super) fn bytes(&self) -> usize {
        self.placement.offsets.iter().max().map_or(0, |last| (last + 1) * self.element_size())
    }

    /// The byte for its gaps and guard zones.
    pub(super) fn filler(&self) -> u8 {
        if matches!(self.expected, Expected::Unchanged) { POISON } else { SENTINEL }
    }

    /// Puts the elements from before the call in their places.
    pub(super) fn write(&self, memory: &mut [u8]) {
        fn put<const SIZE: usize>(memory: &mut [u8], offsets: &[usize], bits: &[u64]) {
            let (elements, _) = memory.as_chunks_mut::<SIZE>();
            offsets.iter().zip(bits).for_each(|(&at, bits)| elements[at].copy_from_slice(&bits.to_le_bytes()[..SIZE]));
        }
        let put = [put::<1>, put::<2>, put::<4>, put::<8>][self.element_size().ilog2() as usize];
        put(memory, &self.placement.offsets, &self.bits);
    }

    fn read<'a>(&'a self, memory: &'a [u8]) -> impl Iterator<Item = u64> + 'a {
        let size = self.element_size();
        self.placement.offsets.iter().map(move |offset| match memory[offset * size..][..size] {
            [a] => a.into(),
            [a, b] => u16::from_le_bytes([a, b]).into(),
            [a, b, c, d] => u32::from_le_bytes([a, b, c, d]).into(),
            ref wide => u64::from_le_bytes(wide.try_into().expect("elements have 1, 2, 4 or 8 bytes")),
        })
    }

    pub(super) fn values_in(&self, memory: &[u8]) -> Vec<f64> {
        self.read(memory).map(|bits| decode(self.placement.data_type, bits)).collect()
    }

    /// Checks the elements that the call was to write, then undoes them, so that any change that is left is an error.
    pub(super) fn check_and_undo(&self, memory: &mut [u8], allowance: Allowance) -> Result<(), String> {
        let data_type = self.placement.data_type;
        let found = self.read(memory).enumerate();
        match &self.expected {
            Expected::Unchanged => return Ok(()),
            Expected::Bits(bits) => self.report(found.filter(|&(at, found)| found != bits[at]), |at, found| {
                format!("{found:#x}, not {:#x}", bits[at])
            }),
            Expected::Numbers(estimates) => {
                let wrong =
                    found.filter(|&(at, bits)| !estimates[at].admits(data_type, decode(data_type, bits), allowance));
                self.report(wrong, |at, bits| {
                    let (value, tolerance) = (estimates[at].value, estimates[at].tolerance_for(allowance.accuracy));
                    format!("{:?}, not {value:?} ± {tolerance:.1e}", decode(data_type, bits))
                })
            }
        }?;
        self.write(memory);
        Ok(())
    }

    fn report(
        &self,
        mut wrong: impl Iterator<Item = (usize, u64)>,
        describe: impl Fn(usize, u64) -> String,
    ) -> Result<(), String> {
        let Some((at, bits)) = wrong.next() else { return Ok(()) };
        let (count, total, offset) = (1 + wrong.count(), self.bits.len(), self.placement.offsets[at]);
        Err(format!(
            "{count} of {total} elements of {} are wrong: offset {offset} is {}",
            self.name,
            describe(at, bits)
        ))
    }
}
