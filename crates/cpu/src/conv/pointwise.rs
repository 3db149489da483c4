//! A 1×1 convolution as a plain GEMM on the caller's tensors.

use anyroc_core::error::Result;
use anyroc_core::ops::convolution::{Convolution, Direction};
use anyroc_core::tensor::{Axis, Walk};
use anyroc_core::{ensure, error};

use super::dot::I8_OVERFLOW_K;
use super::geometry::Conv;
use super::{Candidate, Constant, Runner};
use crate::gemm::skinny::{self, Kernel, Skinny};
use crate::gemm::{Blocked, Blocking, Matmul, Operand};
use crate::simd::{Real, with_real};

/// From this size on, the blocked GEMM's fused post-ops and packed weights outweigh what the skinny one saves.
const MIN_BLOCKED_SIZE: usize = 16;

pub fn candidates(problem: &Convolution, forms: Constant) -> Result<Vec<Candidate>> {
    let matmul = matmul(problem, &Conv::new(problem, forms)?)?;
    Ok(with_real!(matmul.input, R => candidates_in::<R>(matmul, forms)))
}

fn candidates_in<R: Real>(matmul: Matmul, forms: Constant) -> Vec<Candidate> {
    let candidate = |blocking: Blocking| {
        let forms = forms.cloned();
        let build = move || -> Result<Runner> {
            let blocked = Blocked::<R>::new(blocking, forms)?;
            Ok(Box::new(move |inputs, sink| blocked.run(inputs, sink, &|| ())))
        };
        // The model underestimates the direct solver's copies. Measured, this one wins when the two look equal.
        Candidate { cycles: 0.8 * blocking.cycles, build: Box::new(build) }
    };
    let mut candidates = Vec::from_iter(Blocking::shortlist::<R>(matmul).into_iter().map(candidate));
    candidates.extend(skinny_candidate::<R>(matmul));
    candidates.sort_by(|a, b| a.cycles.total_cmp(&b.cycles));
    candidates
}

fn skinny_candidate<R: Real>(matmul: Matmul) -> Option<Candidate> {
    if !matmul.input.is_float() || matmul.m.min(matmul.n).min(matmul.k) >= MIN_BLOCKED_SIZE {
        return None;
    }
    let blocking = skinny::Blocking::best::<R>(matmul, &[Kernel::Tiny, Kernel::Shallow, Kernel::Outer, Kernel::Inner])?;
    let build = move || -> Result<Runner> {
        let skinny = Skinny::<R>::new(blocking)?;
        Ok(Box::new(move |inputs, sink| skinny.run(inputs, sink, &|| ())))
    };
    Some(Candidate { cycles: 0.8 * blocking.split_k.cycles, build: Box::new(build) })
}

/// N is the output channels, so that an epilogue can index its bias by column.
fn matmul(problem: &Convolution, conv: &Conv) -> Result<Matmul> {
    let unmoved = problem.windows.iter().all(|window| window.pad == 0) && problem.image() == problem.output_image();
    ensure!(conv.taps() == 1 && unmoved && conv.groups == 1, Unsupported, "it is not a dense 1×1 filter of stride 1");
    ensure!(conv.input_type.is_float() || conv.ic < I8_OVERFLOW_K, Unsupported, "a sum could overflow i32");

    let images = [&conv.input, &conv.output];
    let spatial = (0..3).map(|dim| Axis { len: conv.input.lens[dim], strides: images.map(|image| image.strides[dim]) });
    let walk =
        Walk::from_axes(spatial.chain([Axis { len: conv.batch, strides: images.map(|image| image.batch_stride) }]));
    let (pixels, batch) = match *walk.axes() {
        [pixels] => (pixels, Axis::default()),
        [pixels, batch] if problem.direction != Direction::BackwardWeights => (pixels, batch),
        _ => return Err(error!(Unsupported, "the pixels are not evenly spaced")),
    };
    let image = |side: usize| {
        let strides = [pixels.strides[side], images[side].channel_stride];
        Operand { origin: 0, batch_stride: batch.strides[side] as isize, strides }
    };
    let filter = Operand { origin: 0, batch_stride: 0, strides: [conv.filter_strides[2], conv.filter_strides[1]] };

    let ([m, n, k], [a, b, c]) = match problem.direction {
        Direction::BackwardWeights => {
            ([conv.oc, conv.ic, pixels.len], [image(1).transposed(), image(0).transposed(), filter])
        }
        _ => ([pixels.len, conv.oc, conv.ic], [image(0), filter, image(1)]),
    };
    let (output, is_constant) = (Some(problem.y.data_type), [false, conv.forms.is_some()]);
    Ok(Matmul { batch: batch.len, m, n, k, a, b, c, input: conv.input_type, output, is_constant })
}
