//! What the generated exports hand to a routine: the same values whatever its type, form and index width.

use anyroc_core::error::Error;
use anyroc_core::ops::blas::{Batch, Factor, Operand};
use anyroc_core::tensor::{DataType, Input, Output};
use num_complex::Complex64;

use super::handle::rocblas_handle;
use super::types::{rocblas_datatype, rocblas_status};
use crate::abi::argument::number_from_bits;
use crate::abi::guard::{Export, Status, export_of, guard_as};
use crate::abi::prelude::*;
use crate::abi::transfer;
use crate::handles::BlasContext;

#[derive(Clone, Copy, PartialEq)]
pub enum Form {
    Plain,
    /// Operands are arrays of pointers.
    PointerArray,
    Strided,
}

/// One call of a routine. It dereferences to the handle's context.
#[derive(Clone, Copy)]
pub struct Call {
    pub context: BlasContext,
    pub form: Form,
    /// 1 in a form without batches.
    pub batch_count: i64,
}

/// The type of what an argument points to.
#[derive(Clone, Copy, PartialEq)]
pub enum Type {
    Given(Enum<rocblas_datatype>),
    Index { is_wide: bool },
}

impl std::fmt::Display for Type {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        if let Self::Given(given) = self { given.fmt(f) } else { f.write_str("an index") }
    }
}

#[derive(Clone, Copy)]
pub struct Pointer<P> {
    pub name: &'static str,
    pub pointer: P,
    pub data_type: Type,
}

/// An alpha, beta or other scalar input.
pub type Scalar = Pointer<In<c_void>>;
/// Room for one scalar result for each batch entry.
pub type Results = Pointer<Out<c_void>>;

impl<P> Pointer<P> {
    #[inline(always)]
    pub fn data_type(&self) -> Result<DataType> {
        match self.data_type {
            Type::Given(given) => given.data_type(self.name),
            Type::Index { is_wide } => Ok(if is_wide { DataType::I64 } else { DataType::I32 }),
        }
    }
}

/// A scalar's value, or its place on the device, and its type.
#[derive(Clone, Copy)]
pub struct TypedScalar {
    pub factor: Factor,
    pub data_type: DataType,
}

impl TypedScalar {
    pub fn is(&self, value: f64) -> bool {
        self.factor == Factor::real(value)
    }

    /// A constant of the same type.
    pub fn with(self, value: f64) -> Self {
        Self { factor: Factor::real(value), ..self }
    }

    /// Alpha and beta for a problem that has none.
    pub fn unused(operand: &Operand) -> [Self; 2] {
        [Factor::ONE, Factor::ZERO].map(|factor| Self { factor, data_type: operand.data_type.accumulator() })
    }
}

/// The status of either dialect.
pub trait BlasStatus: Status {
    /// What a routine answers during a workspace size query.
    const IN_SIZE_QUERY: Self;
}

impl BlasStatus for rocblas_status {
    const IN_SIZE_QUERY: Self = Self::rocblas_status_size_unchanged;
}

/// A call, or the error of its handle. That is left to the export, because hipBLAS reports a bad enum first.
#[derive(Clone, Copy)]
pub struct Lookup<'a>(Result<&'a Call, &'a Error>);

impl<'a> Lookup<'a> {
    #[inline(always)]
    pub fn get(self) -> Result<&'a Call> {
        self.0.map_err(Self::owned)
    }

    #[cold]
    #[inline(never)]
    fn owned(error: &Error) -> Error {
        error.clone()
    }
}

/// Runs the body of a routine's export. All but this line is shared, since there are over two thousand of them.
#[inline(always)]
pub fn routine<S: BlasStatus>(
    handle: rocblas_handle,
    form: Form,
    count: i64,
    body: impl Fn(Lookup) -> Result<()>,
) -> S {
    run_routine(export_of(&body), handle, form, count, &body)
}

#[inline(never)]
fn run_routine<S: BlasStatus>(
    export: Export,
    handle: rocblas_handle,
    form: Form,
    batch_count: i64,
    body: &dyn Fn(Lookup) -> Result<()>,
) -> S {
    guard_as(export, || {
        let call = match handle.get() {
            Ok(context) => Call { context, form, batch_count },
            Err(error) => return body(Lookup(Err(&error))).map(|()| S::SUCCESS),
        };
        match call.events {
            _ if call.in_size_query => return Ok(S::IN_SIZE_QUERY),
            None => body(Lookup(Ok(&call)))?,
            Some([start, stop]) => {
                // A bad `stop` must be found before anything is written.
                [stop, start].into_iter().try_for_each(|event| call.device.record_event(event, call.stream))?;
                body(Lookup(Ok(&call)))?;
                call.device.record_event(stop, call.stream)?;
            }
        }
        Ok(S::SUCCESS)
    })
}

impl std::ops::Deref for Call {
    type Target = BlasContext;

    fn deref(&self) -> &BlasContext {
        &self.context
    }
}

impl Call {
    /// Whether a routine of level 1 has no elements to work on.
    pub fn is_no_op(&self, n: i64) -> bool {
        n <= 0 || self.batch_count <= 0
    }

    #[inline(always)]
    pub fn batch(&self, stride: i64) -> Result<Batch> {
        let count = at_least(0, "batch_count", self.batch_count)?;
        Ok(if self.form == Form::PointerArray {
            Batch::pointer_array(count)
        } else {
            Batch::strided(count, stride as isize)
        })
    }

    /// An alpha or beta, wherever the pointer mode puts it.
    ///
    /// An operand may be null if a scalar makes it unneeded. A routine that has such an operand passes `needs_value`, and
    /// only then does the host wait to read a scalar from the device.
    #[inline(always)]
    pub fn scalar(&self, scalar: Scalar, needs_value: bool) -> Result<TypedScalar> {
        let (Pointer { name, pointer, .. }, data_type) = (scalar, scalar.data_type()?);
        let factor = match self.scalars_on_device {
            false if data_type.is_complex() => {
                let [re, im] = pointer.numbers(name, data_type.part())?;
                Factor::Host(Complex64::new(re, im))
            }
            false => Factor::real(pointer.number(name, data_type)?),
            true if needs_value => self.download(name, pointer.input_range(name, data_type, 0, 1)?, data_type)?,
            true => Factor::Device(pointer.input_range(name, data_type, 0, 1)?),
        };
        Ok(TypedScalar { factor, data_type })
    }

    #[cold]
    fn download(&self, name: &str, buffer: Input, data_type: DataType) -> Result<Factor> {
        let (mut bytes, part) = ([0; 24], data_type.part());
        transfer::download(self.device, buffer, &mut bytes[..data_type.size()], self.stream)?;
        let number = |at: usize| number_from_bits(name, bytemuck::pod_read_unaligned(&bytes[at..at + 8]), part);
        Ok(Factor::Host(Complex64::new(number(0)?, number(part.size())?)))
    }

    /// Lets `work` write the batch's results in device memory, and delivers them where the pointer mode says.
    pub fn with_results(&self, results: Results, work: &dyn Fn(Operand, Output) -> Result<()>) -> Result<()> {
        let (Pointer { name, pointer, .. }, operand) = (results, self.results(results)?);
        if self.scalars_on_device {
            return work(operand, pointer.output_range(name, operand.data_type, 0, operand.batch.count)?);
        }
        pointer.required(name)?;
        self.device.with_scratch(self.stream, operand.bytes(), &mut |scratch| {
            work(operand, scratch)?;
            transfer::download_to(self.device, *scratch, pointer, operand.bytes(), self.stream)
        })
    }

    /// Sets the batch's results to 0, which in host mode needs no wait.
    pub fn zero_results(&self, results: Results) -> Result<()> {
        let Pointer { name, pointer, .. } = results;
        let place = pointer.bytes().checked(name)?;
        if self.batch_count <= 0 {
            return Ok(());
        }
        let operand = self.results(results)?;
        if self.scalars_on_device {
            let buffer = pointer.output_range(name, operand.data_type, 0, operand.batch.count)?;
            return transfer::clear(self.device, buffer, self.stream);
        }
        place.set_all(std::iter::repeat_n(0, operand.bytes()));
        Ok(())
    }

    fn results(&self, results: Results) -> Result<Operand> {
        let operand = Operand::dense(results.data_type()?, [1, 1], self.batch(0)?.count);
        operand.check_span(results.name).map(|()| operand)
    }
}
