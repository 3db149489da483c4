//! One pass over the data through some stages, each an [`affine`] map and an activation.
//!
//! One stage whose activation is a clamp goes straight from dense rows to dense rows. Anything else is widened into a
//! buffer in the first-level cache, block by block, and goes through the same kernel there.

use anyroc_core::ops::activation::Activation;
use anyroc_core::tensor::{Input, Layout, Output, Walk};

use super::affine::{self, COLUMNS, Kernel, Rows};
use super::write_buffer::Backlog;
use crate::copy::{Block, Blocks, block_copy};
use crate::elementwise::activate;
use crate::memory::{View, ViewMut, cache, finish_streaming, narrow_run, widen_run};
use crate::pool;
use crate::simd::*;

/// The most elements and stored bytes of a block. Its buffers fit the first-level cache.
const BLOCK: usize = 2048;
const BLOCK_BYTES: usize = 4096;

/// The places in a block's strides.
const Y: usize = 0;
const X: usize = 1;
const Z: usize = 2;
const TABLE: usize = 3;

pub struct Pass<T: Element> {
    blocks: Blocks<4>,
    groups: usize,
    has_z: bool,
    /// For the caller's own rows, if they are dense.
    direct: Option<Kernel<T>>,
    /// For the first stage and the others.
    buffered: [Kernel<T::Real>; 2],
    threads: usize,
    may_stream: bool,
}

pub struct Call<'a> {
    pub y: Output,
    pub x: Input,
    pub z: Input,
    /// Each stage's, with its α, β and γ.
    pub activations: &'a [(Activation, [f64; 3])],
    pub scalars: [f64; 2],
}

/// Each stage's coefficients for each group, and the threads' buffers.
#[derive(Clone, Copy)]
pub struct Workspace<'a, R> {
    tables: ViewMut<'a, R>,
    groups: usize,
    buffers: ViewMut<'a, R>,
}

impl<'a, R: Real> Workspace<'a, R> {
    /// The columns of a stage's table. Each starts on a cache line.
    pub fn table(self, stage: usize) -> [ViewMut<'a, R>; COLUMNS] {
        std::array::from_fn(|column| self.tables.part((stage * COLUMNS + column) * pitch(self.groups), self.groups))
    }
}

fn pitch(groups: usize) -> usize {
    groups.next_multiple_of(64 / size_of::<f32>())
}

impl<T: Element> Pass<T> {
    /// `numbers` numbers the groups in the memory order of `y`.
    pub fn new(numbers: &Layout, y: &Layout, x: &Layout, z: Option<&Layout>, may_stream: bool) -> Self {
        let table = numbers.broadcast_to(y.lens()).expect("the groups are those of this tensor");
        let walk = Walk::new([y, x, z.unwrap_or(x), &table]);
        let (run, bytes, has_z) = (walk.axes()[0], y.elements() * size_of::<T>(), z.is_some());
        let across = run.strides[TABLE] != 0;
        Self {
            blocks: Blocks::new(&walk, BLOCK.min(BLOCK_BYTES / size_of::<T>()), size_of::<T>()),
            groups: numbers.elements(),
            has_z,
            direct: (run.strides[..TABLE] == [1; 3]).then(|| affine::kernel(across, has_z)),
            buffered: [has_z, false].map(|has_z| affine::kernel(across, has_z)),
            threads: pool::threads_for_bytes(bytes * (2 + usize::from(has_z))),
            may_stream,
        }
    }

    pub fn workspace_bytes(&self, stages: usize) -> usize {
        (stages * COLUMNS)
            .saturating_mul(pitch(self.groups))
            .saturating_add(self.threads * 3 * BLOCK)
            .saturating_mul(size_of::<T::Real>())
    }

    pub fn workspace<'a>(&self, memory: ViewMut<'a, u8>) -> Workspace<'a, T::Real> {
        let (memory, len) = (memory.cast(), self.threads * 3 * BLOCK);
        Workspace { buffers: memory.part(0, len), tables: memory.skip(len), groups: self.groups }
    }

    pub fn run(&self, call: &Call, workspace: Workspace<T::Real>) {
        let tables = |stage| workspace.table(stage);
        let buffers = |thread: usize| workspace.buffers.part(thread * 3 * BLOCK, 3 * BLOCK);
        let (y, x, z) = (ViewMut::<T>::new(&call.y), View::new(&call.x), View::new(&call.z));
        // An output that is also read is in the cache already.
        let is_read = call.scalars[1] != 0.0 || [call.x, call.z].iter().any(|one| one.address() == call.y.address());
        let streaming = self.may_stream && !is_read;
        let direct = match *call.activations {
            [only] if call.scalars == [1.0, 0.0] => self.direct.zip(bounds(only)),
            _ => None,
        };
        let first_table = tables(0);
        pool::parallel_for(self.threads, self.blocks.count(), |indices, thread| {
            let (buffers, mut backlog) = (buffers(thread), Backlog::empty());
            let blocks = cache::interleaved(indices).filter_map(|index| self.blocks.get(index, call.y.address()));
            for (turn, block) in blocks.enumerate() {
                let Some((kernel, bounds)) = direct else {
                    self.run_buffered(call, &block, &tables, buffers, streaming);
                    continue;
                };
                let Block { offsets, run, rows } = block;
                let (place, buffer) = (y.skip(offsets[Y]), buffers.skip(turn % 2 * BLOCK).cast());
                let is_sent_later = streaming && block.is_packed(Y);
                kernel(&Rows {
                    y: if is_sent_later { buffer } else { place },
                    x: x.skip(offsets[X]),
                    z: if self.has_z { z.skip(offsets[Z]) } else { z },
                    table: first_table.map(|column| *column.skip(offsets[TABLE])),
                    pitches: rows.strides,
                    count: rows.len,
                    len: run.len,
                    bounds,
                    backlog,
                });
                backlog = match is_sent_later {
                    true => Backlog::new(*buffer.cast(), place.part(0, block.elements()).cast()),
                    false => Backlog::empty(),
                };
            }
            dispatch!(simd => backlog.send_rest(simd));
            if streaming {
                finish_streaming();
            }
        });
    }

    fn run_buffered<'a>(
        &self,
        call: &Call,
        block: &Block<4>,
        tables: &impl Fn(usize) -> [ViewMut<'a, T::Real>; COLUMNS],
        buffers: ViewMut<T::Real>,
        streaming: bool,
    ) {
        let [values, z, spare] = [0, 1, 2].map(|number| buffers.part(number * BLOCK, block.elements()));
        let (spare, len) = (spare.cast::<T>(), block.run.len);
        for (which, input, to) in [(X, &call.x, values), (Z, &call.z, z)].into_iter().take(1 + usize::from(self.has_z))
        {
            let packed = pack(View::new(input), spare, block, which);
            dispatch!(simd => widen_run(simd, packed, to));
        }
        for (stage, &(mode, coefficients)) in call.activations.iter().enumerate() {
            let clamp = bounds((mode, coefficients));
            self.buffered[stage.min(1)](&Rows {
                y: values,
                x: *values,
                z: *z,
                table: tables(stage).map(|column| *column.skip(block.offsets[TABLE])),
                pitches: [len, len, len, block.rows.strides[TABLE]],
                count: block.rows.len,
                len,
                bounds: clamp.unwrap_or(UNBOUNDED.map(T::Real::from_f64)),
                backlog: Backlog::empty(),
            });
            if clamp.is_none() {
                activate(mode, &Activator::new(coefficients, T::TYPE), values);
            }
        }
        let (y, scalars) = (ViewMut::<T>::new(&call.y), call.scalars.map(T::Real::from_f64));
        let is_direct = block.is_packed(Y) && !streaming;
        if !is_direct && call.scalars[1] != 0.0 {
            pack(*y, spare, block, Y);
        }
        let target = if is_direct { y.skip(block.offsets[Y]) } else { spare };
        dispatch!(simd => narrow_run(simd, *values, target, scalars, false));
        if !is_direct {
            unpack(*spare, y, block, streaming);
        }
    }
}

const UNBOUNDED: [f64; 2] = [f64::NEG_INFINITY, f64::INFINITY];

/// The least and greatest result of an activation that only clamps.
fn bounds<R: Real>((mode, [alpha, beta, _]): (Activation, [f64; 3])) -> Option<[R; 2]> {
    let bounds = match mode {
        Activation::Identity => UNBOUNDED,
        Activation::Relu => [0.0, f64::INFINITY],
        Activation::ClippedRelu => [alpha.min(0.0), alpha],
        Activation::Clamp => [alpha, beta],
        _ => return None,
    };
    Some(bounds.map(R::from_f64))
}

/// The block of layout `which` without gaps: where it lies if it has none, or else in `spare`.
fn pack<'a, T: Element>(from: View<'a, T>, spare: ViewMut<'a, T>, block: &Block<4>, which: usize) -> View<'a, T> {
    if block.is_packed(which) {
        return from.skip(block.offsets[which]);
    }
    block_copy(size_of::<T>())(from.cast(), spare.cast(), &block.packing(which), false);
    *spare
}

#[inline]
fn unpack<T: Element>(from: View<T>, y: ViewMut<T>, block: &Block<4>, streaming: bool) {
    block_copy(size_of::<T>())(from.cast(), y.cast(), &block.unpacking(), streaming);
}
