//! A batch of small or narrow transposes, each of which is contiguous in both layouts.
//!
//! Tiles would be as small as the planes, so a task takes many planes at once, or a piece of a long one.

use anyroc_core::ensure;
use anyroc_core::error::Result;
use anyroc_core::ops::copy::Contiguous;
use anyroc_core::solver::Plan;
use anyroc_core::tensor::{Axis, DataType, Walk};
use tinyvec::ArrayVec;

use super::runs::MIN_NT_BYTES;
use super::{Block, copy_block};
use crate::convert::{Loop, Source, axis};
use crate::index::{inner_runs, ranges};
use crate::memory::cache::{self, LINE};
use crate::memory::{Scratch, View, ViewMut, store_fence};
use crate::pool;
use crate::simd::with_real;

/// About the most that one copy takes, which has to stay in L1.
const BLOCK_BYTES: usize = 16 << 10;

const MAX_LOOPS: usize = 6;

/// Non-temporal stores need whole cache lines, so about this much is first transposed in scratch memory.
const STAGED_BYTES: usize = 4 << 10;

/// On Intel's cores, larger planes from memory gain more from the tiles' non-temporal stores than from those here.
pub fn suits(Contiguous { walk, element_size, .. }: &Contiguous) -> bool {
    let plane = walk.axes().iter().take(2).map(|axis| axis.len).product::<usize>();
    plane * element_size <= 1 << 10 || !cache::exceeds_l3(2 * walk.elements() * element_size) || cache::is_amd()
}

pub fn plan(problem: &Contiguous, non_temporal: bool) -> Result<Plan<Contiguous>> {
    let size = problem.element_size;
    ensure!(size >= 4, Unsupported, "the elements are smaller than a lane");
    let (axes, data_type) = (problem.walk.axes(), if size == 4 { DataType::F32 } else { DataType::F64 });
    let is_plane =
        matches!(axes, [first, second, ..] if first.strides == [1, second.len] && second.strides == [first.len, 1]);
    ensure!(is_plane, Unsupported, "the two inner axes are not a contiguous plane");
    let bytes = axes[0].len * axes[1].len * size;
    ensure!(bytes <= BLOCK_BYTES, Unsupported, "a plane has {bytes} bytes");
    // A short batch would not pay for a copy's setup, so it joins the plane.
    let (mut inner, mut bytes) = (2, bytes);
    while inner + 1 < axes.len().min(MAX_LOOPS)
        && axes[inner].strides[0] * size == bytes
        && axes[inner].len * bytes <= STAGED_BYTES
    {
        (inner, bytes) = (inner + 1, bytes * axes[inner].len);
    }
    let plane = ArrayVec::<[Loop; MAX_LOOPS]>::from_iter(
        axes[..inner].iter().map(|own| axis(own.len, own.strides[1], own.strides[0])),
    );
    let outer = Walk::from_axes(axes[inner..].iter().copied());
    let threads = pool::threads_for_bytes(2 * bytes * outer.elements());
    let ([y_stride, x_stride], len) = (outer.axes()[0].strides, bytes / size);
    let is_staged = non_temporal && (y_stride == len || bytes >= MIN_NT_BYTES);
    let each = if is_staged { STAGED_BYTES.div_ceil(bytes) } else { outer.axes()[0].len };
    Ok(Box::new(move |_, args| {
        let (x, y) = (Source::of(View::new(&args.x), data_type), ViewMut::<u8>::new(&args.y));
        let mut scratch = Scratch::<u8>::new(threads, if is_staged { each * bytes } else { 0 })?;
        let scratch = scratch.parts();
        pool::parallel_for(threads, outer.elements(), |planes, thread| {
            for (planes, start) in inner_runs(&outer, planes) {
                for own in ranges(0..planes.len(), each) {
                    let [y_at, x_at] = [start[0] + own.start * y_stride, start[1] + own.start * x_stride];
                    let (to, pitch) = if is_staged { (scratch(thread), len) } else { (y.skip(y_at * size), y_stride) };
                    let mut loops = plane;
                    loops.push(axis(own.len(), x_stride, pitch));
                    // The next planes arrive meanwhile.
                    let (runs, run) = if x_stride == len { (1, each * bytes) } else { (each, bytes) };
                    for start in (each..each + usize::from(is_staged && inner == 2) * runs)
                        .map(|plane| (x_at + plane * x_stride) * size)
                    {
                        (0..run).step_by(LINE).for_each(|at| x.bytes().prefetch_l2(start + at));
                    }
                    with_real!(data_type, R => x.read(x_at, to.cast::<R>(), &loops));
                    if is_staged {
                        let [len, count] = if y_stride == len { [own.len() * len, 1] } else { [len, own.len()] };
                        let (run, rows) =
                            (Axis { len, strides: [1; 2] }, Axis { len: count, strides: [y_stride, len] });
                        copy_block(*to, y, size, &Block { offsets: [y_at, 0], run, rows }, true);
                    }
                }
            }
            if is_staged {
                store_fence();
            }
        });
        Ok(())
    }))
}
