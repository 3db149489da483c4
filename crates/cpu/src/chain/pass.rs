//! One pass over the data through some stages, each an [`affine`] map and an activation.
//!
//! A single stage whose activation is a clamp runs on the caller's dense rows. Anything else goes block by block
//! through a buffer in L1, with the same kernel.

use anyroc_core::ops::activation::Activation;
use anyroc_core::tensor::{Input, Layout, Output, Walk};

use super::affine::{self, COLUMNS, Kernel, Rows, WriteBuffer};
use crate::convert::{Sink, Source, UNSCALED};
use crate::copy::{Block, Blocks};
use crate::elementwise::{activate, activation_gradient};
use crate::memory::{View, ViewMut};
use crate::pool;
use crate::simd::*;

/// The maximum elements and stored bytes of a block. Its buffers fit L1.
const BLOCK: usize = 2048;
const BLOCK_BYTES: usize = 4096;

/// The layouts of a block.
const Y: usize = 0;
const X: usize = 1;
const Z: usize = 2;
const TABLE: usize = 3;

pub struct AffinePass<T: Element> {
    blocks: Blocks<4>,
    groups: usize,
    has_z: bool,
    /// For the caller's own rows, if they are dense.
    direct: Option<Kernel<T>>,
    /// For the first stage and the others.
    buffered: [Kernel<T::Real>; 2],
    threads: usize,
    allow_nt: bool,
}

pub struct Call<'a> {
    pub y: Output,
    pub x: Input,
    pub z: Input,
    /// Each stage's activation, with its α, β and γ.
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

    fn buffers(self, thread: usize, len: usize) -> [ViewMut<'a, R>; 3] {
        [0, 1, 2].map(|number| self.buffers.part((thread * 3 + number) * BLOCK, len))
    }
}

fn pitch(groups: usize) -> usize {
    groups.next_multiple_of(64 / size_of::<f32>())
}

impl<T: Element> AffinePass<T> {
    /// `numbers` numbers the groups in the memory order of `y`.
    pub fn new(numbers: &Layout, y: &Layout, x: &Layout, z: Option<&Layout>, allow_nt: bool) -> Self {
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
            allow_nt,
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
        let sink = Sink::new(&call.y, T::TYPE, call.scalars).non_temporal_if(self.allow_nt, &[call.x, call.z]);
        let (y, x, z) = (sink.typed::<T>(), View::new(&call.x), View::new(&call.z));
        let direct = match *call.activations {
            [only] if call.scalars == UNSCALED => self.direct.zip(bounds(only)),
            _ => None,
        };
        let first_table = workspace.table(0);
        pool::parallel_for(self.threads, self.blocks.count(), |indices, thread| {
            let (buffers, mut pending) = (workspace.buffers.skip(thread * 3 * BLOCK), WriteBuffer::empty());
            for (count, block) in self.blocks.interleaved(indices, call.y.address()).enumerate() {
                let Some((kernel, bounds)) = direct else {
                    self.run_buffered(call, &block, workspace, thread, &sink);
                    continue;
                };
                let Block { offsets, run, rows } = block;
                let (place, buffer) = (y.skip(offsets[Y]), buffers.skip(count % 2 * BLOCK).cast());
                let is_buffered = sink.non_temporal && block.is_packed(Y);
                kernel(&Rows {
                    y: if is_buffered { buffer } else { place },
                    x: x.skip(offsets[X]),
                    z: if self.has_z { z.skip(offsets[Z]) } else { z },
                    table: first_table.map(|column| *column.skip(offsets[TABLE])),
                    pitches: rows.strides,
                    count: rows.len,
                    len: run.len,
                    bounds,
                    pending,
                });
                pending = match is_buffered {
                    true => WriteBuffer::new(*buffer.cast(), place.part(0, block.elements()).cast()),
                    false => WriteBuffer::empty(),
                };
            }
            dispatch!(simd => pending.flush(simd));
            sink.fence();
        });
    }

    /// Writes the gradient of the one stage's activation by its input, where `z` is the gradient by its output.
    pub fn run_activation_gradient(&self, call: &Call, workspace: Workspace<T::Real>) {
        let ((mode, coefficients), sink) = (call.activations[0], Sink::new(&call.y, T::TYPE, call.scalars));
        pool::parallel_for(self.threads, self.blocks.count(), |indices, thread| {
            for block in self.blocks.interleaved(indices, call.y.address()) {
                let [values, z, spare] = workspace.buffers(thread, block.elements());
                let x = Source::new(&call.x, T::TYPE).view_block(&block, X, [values, spare]);
                let z = Source::new(&call.z, T::TYPE).view_block(&block, Z, [z, spare]);
                self.buffered[1](&buffered_rows(&block, workspace.table(0), values, [x, z], None));
                activation_gradient(mode, &ActivationFn::new(coefficients, T::TYPE), z, [values, spare]);
                sink.store_block(*values, &block, spare);
            }
        });
    }

    fn run_buffered(&self, call: &Call, block: &Block<4>, workspace: Workspace<T::Real>, thread: usize, sink: &Sink) {
        let [values, z, spare] = workspace.buffers(thread, block.elements());
        let mut x = Source::new(&call.x, T::TYPE).view_block(block, X, [values, spare]);
        let z = if self.has_z { Source::new(&call.z, T::TYPE).view_block(block, Z, [z, spare]) } else { x };
        for (stage, &(mode, coefficients)) in call.activations.iter().enumerate() {
            let clamp = bounds((mode, coefficients));
            let inputs = [std::mem::replace(&mut x, *values), z];
            self.buffered[stage.min(1)](&buffered_rows(block, workspace.table(stage), values, inputs, clamp));
            if clamp.is_none() {
                activate(mode, &ActivationFn::new(coefficients, T::TYPE), values);
            }
        }
        sink.store_block(*values, block, spare);
    }
}

/// A stage's work on a block that is packed in buffers.
fn buffered_rows<'a, R: Real>(
    block: &Block<4>,
    table: [ViewMut<'a, R>; COLUMNS],
    y: ViewMut<'a, R>,
    [x, z]: [View<'a, R>; 2],
    clamp: Option<[R; 2]>,
) -> Rows<'a, R> {
    let (table, len) = (table.map(|column| *column.skip(block.offsets[TABLE])), block.run.len);
    let (pitches, bounds) = ([len, len, len, block.rows.strides[TABLE]], clamp.unwrap_or(UNBOUNDED.map(R::from_f64)));
    Rows { y, x, z, table, pitches, count: block.rows.len, len, bounds, pending: WriteBuffer::empty() }
}

const UNBOUNDED: [f64; 2] = [f64::NEG_INFINITY, f64::INFINITY];

/// The lower and upper bound of an activation that only clamps.
fn bounds<R: Real>((mode, coefficients): (Activation, [f64; 3])) -> Option<[R; 2]> {
    let [_, bounds @ ..] = piecewise_linear(mode, coefficients).filter(|_| mode != Activation::LeakyRelu)?;
    Some(bounds.map(R::from_f64))
}
