//! A batch of small or narrow transposes, each of which is contiguous in both layouts.
//!
//! Tiles would be as small as the planes, so a task takes many planes at once, or a piece of a long one.

use anyroc_core::ensure;
use anyroc_core::error::Result;
use anyroc_core::ops::copy::Contiguous;
use anyroc_core::solver::Plan;
use anyroc_core::tensor::{DataType, Walk};

use crate::convert::{Source, axis};
use crate::index::inner_runs;
use crate::memory::{View, ViewMut, cache};
use crate::pool;
use crate::simd::with_real;

/// About the most that one copy takes, which has to stay in L1.
const BLOCK_BYTES: usize = 16 << 10;

/// Larger planes from memory gain more from the tiles' non-temporal stores.
pub fn suits(Contiguous { walk, element_size, .. }: &Contiguous) -> bool {
    let plane = walk.axes().iter().take(2).map(|axis| axis.len).product::<usize>();
    plane * element_size <= 1 << 10 || !cache::exceeds_l3(2 * walk.elements() * element_size)
}

pub fn plan(problem: &Contiguous) -> Result<Plan<Contiguous>> {
    let size = problem.element_size;
    ensure!(size >= 4, Unsupported, "the elements are smaller than a lane");
    let (axes, data_type) = (problem.walk.axes(), if size == 4 { DataType::F32 } else { DataType::F64 });
    let is_plane =
        matches!(axes, [first, second, ..] if first.strides == [1, second.len] && second.strides == [first.len, 1]);
    ensure!(is_plane, Unsupported, "the two inner axes are not a contiguous plane");
    let bytes = axes[0].len * axes[1].len * size;
    ensure!(bytes <= BLOCK_BYTES, Unsupported, "a plane has {bytes} bytes");
    let plane = [0, 1].map(|dim| axis(axes[dim].len, axes[dim].strides[1], axes[dim].strides[0]));
    let outer = Walk::from_axes(axes[2..].iter().copied());
    let threads = pool::threads_for_bytes(2 * bytes * outer.elements());
    Ok(Box::new(move |_, args| {
        let (x, y) = (Source::of(View::new(&args.x), data_type), ViewMut::<u8>::new(&args.y));
        let [y_stride, x_stride] = outer.axes()[0].strides;
        pool::parallel_for(threads, outer.elements(), |planes, _| {
            for (planes, [y_at, x_at]) in inner_runs(&outer, planes) {
                let loops = [plane[0], plane[1], axis(planes.len(), x_stride, y_stride)];
                with_real!(data_type, R => x.read(x_at, y.cast::<R>().skip(y_at), &loops));
            }
        });
        Ok(())
    }))
}
