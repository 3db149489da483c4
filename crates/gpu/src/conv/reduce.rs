//! Plans `reduce.hip`, which adds up split-K partials that lie as rows, taps and columns.

use anyroc_core::error::Result;
use anyroc_core::solver::Stream;
use anyroc_core::tensor::{DataType, Input, Output, Tensor};
use bytemuck::Zeroable;

use crate::jit::source::{Source, twin};
use crate::runtime::Gpu;
use crate::runtime::kernel::Kernel;
use crate::summation::MAX_ROUNDINGS;
use crate::tile::Divisor;

const SOURCE: Source = Source::new("conv_reduce", "conv/reduce.hip");
const THREADS: usize = 256;

/// The accumulators that an element may have.
const MAX_LANES: usize = 32;
pub const MAX_SPLITS: usize = MAX_LANES * MAX_ROUNDINGS;

twin! {
    struct Params {
        partials: usize,
        output: usize,
        pitch: Divisor,
        taps: Divisor,
        columns: u32,
        elements: u32,
        splits: u32,
        lanes: u32,
        strides: [u32; 3],
        is_dense: u32,
    }
}

/// One split's partials. Each triple is the rows, the taps and the columns, which are padded to a multiple of 4.
#[derive(Clone, Copy)]
pub struct Partials {
    pub lens: [usize; 3],
    /// In the output.
    pub strides: [usize; 3],
    /// Whether the output is aligned, and lies as they do.
    pub is_dense: bool,
}

/// The stride of a filter's taps as one list, if they form one.
pub fn tap_pitch(w: &Tensor) -> Option<usize> {
    let [outputs, inputs, taps] = [w.lens()[0], w.lens()[1], w.lens()[2..].iter().product()];
    w.reshaped(&[outputs, inputs, taps]).map(|flat| if taps > 1 { flat.strides()[2] } else { 0 })
}

impl Partials {
    /// A `dw` with its taps outermost, and its output channels innermost.
    pub fn by_tap(dw: &Tensor) -> Option<Self> {
        let (lens, strides) = (dw.lens(), dw.strides());
        let (lens, strides) =
            ([lens[2..].iter().product(), lens[1], lens[0]], [tap_pitch(dw)?, strides[1], strides[0]]);
        Some(Self { lens, strides, is_dense: false })
    }

    pub fn pitch(&self) -> usize {
        self.lens[2].next_multiple_of(4)
    }

    pub fn elements(&self) -> usize {
        self.lens[0] * self.lens[1] * self.pitch()
    }
}

#[derive(Clone, Copy)]
pub struct Reduction {
    gpu: &'static Gpu,
    kernel: Kernel<Params>,
    params: Params,
}

impl Reduction {
    pub fn new(gpu: &'static Gpu, data_type: DataType, partials: Partials, splits: usize) -> Result<Self> {
        // Enough threads to fill the GPU, each with a few loads.
        let wanted = ((1 << 19) / partials.elements()).min(splits / 3).max(splits.div_ceil(MAX_ROUNDINGS));
        let params = Params {
            pitch: Divisor::new(partials.pitch()),
            taps: Divisor::new(partials.lens[1]),
            columns: partials.lens[2] as u32,
            elements: partials.elements() as u32,
            splits: splits as u32,
            lanes: wanted.next_power_of_two().min(MAX_LANES) as u32,
            strides: partials.strides.map(|stride| stride as u32),
            is_dense: (partials.is_dense && partials.lens[2] == partials.pitch()).into(),
            ..Params::zeroed()
        };
        Ok(Self { gpu, kernel: gpu.kernel(SOURCE.with_threads(THREADS).alias("T", data_type))?, params })
    }

    pub fn launch(&self, stream: Stream, partials: Input, output: Output) -> Result<()> {
        let params = Params { partials: partials.address(), output: output.address(), ..self.params };
        self.kernel.launch(stream, (params.elements as usize / 4).div_ceil(THREADS / params.lanes as usize), &params)
    }

    /// Gives `multiply` the address for the partials, and then adds them up.
    pub fn after(&self, stream: Stream, output: Output, multiply: impl Fn(usize) -> Result<()>) -> Result<()> {
        let bytes = self.params.splits as usize * self.params.elements as usize * size_of::<f32>();
        self.gpu.scratch(stream, [bytes], |[partials]| {
            multiply(partials.address())?;
            self.launch(stream, *partials, output)
        })
    }
}
