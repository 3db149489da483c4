//! Softmax, and the mean that global pooling takes: how a block's threads share the sets out.

use anyroc_core::error::Result;
use anyroc_core::ops::MAX_F32_TERMS;
use anyroc_core::ops::softmax::{Function, Softmax, SoftmaxArgs};
use anyroc_core::solver::{Solver, Stream};
use anyroc_core::tensor::{Axis, DataType, VECTOR_BYTES, Walk};
use bytemuck::{Pod, Zeroable};

use crate::jit::source::Source;
use crate::runtime::Gpu;
use crate::runtime::kernel::Kernel;
use crate::tile::{Divisor, LoopNest, compiled_rank, vector_width};

pub(super) const SOFTMAX: Solver<Gpu, Softmax> = Solver::exact("gpu-softmax", |gpu, task| {
    let &Softmax { function, data_type, members, sets, .. } = &task.problem;
    let work = Sets { function: Some(function), data_type, members, sets, columns: task.sets_interleave() };
    let launcher = work.plan(gpu, task.aligned)?;
    Ok(Box::new(move |stream, args| launcher.launch(stream, args)))
});

const SOURCE: Source = Source::new("sets", "softmax/softmax.hip");
const USUAL_THREADS: usize = 256;
const MAX_THREADS: usize = 1024;

/// The bytes that a thread should have in flight, and that a group's access should cover.
const IN_FLIGHT: usize = 64;

/// About the threads that fill a GPU.
const ENOUGH_THREADS: usize = 1 << 17;

/// Shorter sets gain too little from full vectors to pay for their edges.
const SHORTEST_PEELED: usize = 128;

/// A thread adds each chunk to a running total, which softmax also rescales, so that it rounds several times.
const MAX_CHUNKS_A_PART: usize = MAX_F32_TERMS / 4;

/// The kernel's `Phase`.
const SUM_PARTS: u64 = 1;
const FINISH_PARTS: u64 = 2;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Params {
    /// The output, the two inputs and the parts' figures.
    addresses: [usize; 4],
    scalars: [f64; 2],
    phase: u64,
    blocks: usize,
    set_count: usize,
    members_a_set: usize,
    vectors: usize,
    chunks_a_part: usize,
    parts: Divisor,
    sets: LoopNest,
    members: LoopNest,
}

impl crate::jit::source::Twin for Params {}

/// The walks are as in [`Softmax`].
pub(super) struct Sets {
    /// With none, each set has one output, which is its mean.
    pub function: Option<Function>,
    pub data_type: DataType,
    pub members: Walk<3>,
    pub sets: Walk<3>,
    /// Whether neighbours in memory belong to different sets.
    pub columns: bool,
}

/// The kernel's defines of the same names.
#[derive(Clone, Copy, Default)]
struct Shape {
    threads: usize,
    group: usize,
    width: usize,
    held: usize,
    staged: bool,
    peeled: bool,
    streamed: bool,
}

impl Sets {
    fn inputs(&self) -> usize {
        self.function.map_or(1, Function::input_count)
    }

    /// The layouts that have an element for each member.
    fn full_layouts(&self) -> std::ops::Range<usize> {
        usize::from(self.function.is_none())..3
    }

    fn vector_width(&self, aligned: bool) -> usize {
        let (along, across) = if self.columns { (&self.sets, &self.members) } else { (&self.members, &self.sets) };
        let (layouts, run) = (if self.columns { 0..3 } else { self.full_layouts() }, along.axes()[0]);
        let others = along.axes()[1..].iter().chain(across.axes()).filter(|axis| axis.len > 1);
        let steps = others.flat_map(|axis| layouts.clone().map(|which| axis.strides[which]));
        let is_dense = layouts.clone().all(|which| run.strides[which] == 1);
        vector_width(aligned && is_dense, self.data_type.size(), steps.chain([run.len]))
    }

    fn members_are_dense(&self) -> bool {
        matches!(self.members.axes(), [run] if self.full_layouts().all(|which| run.strides[which] == 1))
    }

    fn sets_are_packed(&self) -> bool {
        let pitches =
            [self.function.map_or(1, |_| self.members.elements()), self.members.elements(), self.members.elements()];
        self.members_are_dense() && matches!(self.sets.axes(), [axis] if axis.strides == pitches)
    }

    /// The elements that a thread can hold within the 64 registers that the largest block leaves it.
    fn capacity(&self) -> usize {
        let elements = 128 / self.data_type.accumulator().size() / self.inputs();
        // Scattered members also cost registers for their offsets.
        if self.columns || self.members_are_dense() { elements } else { elements / 4 }
    }

    /// A thread's share of a staged tile. A mean keeps nothing in registers, and so can take more.
    fn staged_elements(&self) -> usize {
        let elements = IN_FLIGHT / self.data_type.size();
        if self.function.is_some() { elements.min(self.capacity()) } else { 2 * elements }
    }

    fn shape(&self, aligned: bool) -> Shape {
        let (members, width) = (self.members.elements(), self.vector_width(aligned));
        let full = VECTOR_BYTES / self.data_type.size();
        let is_ragged = aligned && width < full && self.members_are_dense();
        let staged_elements = self.staged_elements();
        // A block's sets must come to whole vectors.
        if is_ragged && self.sets_are_packed() && members <= staged_elements * USUAL_THREADS / 8 {
            let group = members.div_ceil(staged_elements).next_power_of_two();
            let held = rounded_count(members.div_ceil(group));
            return Shape { threads: USUAL_THREADS, group, width: 1, held, staged: true, ..Shape::default() };
        }
        if self.columns {
            return if self.function.is_some() { self.shape_of_columns(width) } else { self.shape_of_means(width) };
        }
        let peeled = is_ragged && members >= SHORTEST_PEELED && self.full_layouts().all(|at| self.sets.coincide(at, 1));
        Shape { peeled, ..self.shape_of_rows(if peeled { full } else { width.min(self.capacity()) }, peeled) }
    }

    fn shape_of_rows(&self, width: usize, peeled: bool) -> Shape {
        let (vectors, most_held, bytes) =
            (self.members.elements() / width, self.capacity() / width, width * self.data_type.size());
        let comfortable = vectors.div_ceil(IN_FLIGHT / bytes).min(USUAL_THREADS).max(vectors.min(IN_FLIGHT / bytes));
        let group =
            comfortable.max(vectors.div_ceil(most_held)).max(if peeled { 2 * width } else { 1 }).next_power_of_two();
        if group > MAX_THREADS {
            // The largest block, since the fewer sets are under way, the more of them the cache keeps.
            return Shape {
                threads: MAX_THREADS,
                group: MAX_THREADS,
                width,
                held: most_held.min(IN_FLIGHT / bytes),
                streamed: true,
                ..Shape::default()
            };
        }
        Shape {
            threads: group.max(USUAL_THREADS),
            group,
            width,
            held: rounded_count(vectors.div_ceil(group)),
            ..Shape::default()
        }
    }

    fn shape_of_columns(&self, widest: usize) -> Shape {
        let (members, size) = (self.members.elements(), self.data_type.size());
        // Narrow vectors leave a thread more members, which saves sharing a set.
        let width = widest.min((self.capacity() / members.next_power_of_two()).max(4 / size).max(1));
        let (most_held, sets_a_sector) = (self.capacity() / width, 32 / (width * size));
        let group = members.div_ceil(most_held).next_power_of_two();
        if group * sets_a_sector > MAX_THREADS {
            let (threads, sets) = (MAX_THREADS / 2, (self.sets.elements() / width).next_power_of_two().min(32));
            return Shape {
                threads,
                group: threads / sets,
                width,
                held: most_held,
                streamed: true,
                ..Shape::default()
            };
        }
        let threads = (4 * group * sets_a_sector).clamp(USUAL_THREADS, MAX_THREADS);
        Shape { threads, group, width, held: rounded_count(members.div_ceil(group)), ..Shape::default() }
    }

    /// Means of columns are read once anyway, so they keep full vectors and share a set only for want of threads.
    fn shape_of_means(&self, width: usize) -> Shape {
        let (members, sets, held) = (self.members.elements(), self.sets.elements() / width, 8);
        let group = (ENOUGH_THREADS / sets).clamp(1, members.div_ceil(held).min(USUAL_THREADS / 8)).next_power_of_two();
        Shape { threads: USUAL_THREADS, group, width, held, streamed: members > group * held, ..Shape::default() }
    }

    pub fn plan(&self, gpu: &'static Gpu, aligned: bool) -> Result<Launcher> {
        let Shape { threads, group, width, held, staged, peeled, streamed } = self.shape(aligned);
        let columns = self.columns && !staged;
        let in_vectors = |walk: &Walk<3>, width: usize| {
            let mut axes = walk.axes().to_vec();
            axes[0] = Axis { len: axes[0].len / width, strides: axes[0].strides.map(|stride| stride * width) };
            (LoopNest::new(&axes), walk.elements() / width)
        };
        let lanes = if columns { width } else { 1 };
        let ((sets, set_count), (members, vectors)) =
            (in_vectors(&self.sets, lanes), in_vectors(&self.members, width / lanes));
        let rounds = if staged { (self.staged_elements() / 2 / held).max(1) } else { 1 };
        let (tiles, chunks) = (set_count.div_ceil(threads / group * rounds), vectors.div_ceil(group * held));
        let chunks_a_part = chunks.div_ceil((4 * gpu.sm_count() / tiles).max(1)).min(MAX_CHUNKS_A_PART);
        let parts = chunks.div_ceil(chunks_a_part);

        let member = SOURCE
            .with_threads(threads)
            .define("FUNCTION_NAME", self.function.map_or("Mean".into(), |function| format!("{function:?}")))
            .define("T", self.data_type)
            .define("Compute", self.data_type.accumulator())
            .define("GROUP", group)
            .define("WIDTH", width)
            .define("HELD", held)
            .define("ROUNDS", rounds)
            .define("COLUMNS", columns)
            .define("STAGED", staged)
            .define("PEELED", peeled)
            .define("STREAMED", streamed)
            .define("DENSE", self.members_are_dense() && !columns)
            .define("MEMBER_RANK", compiled_rank(self.members.axes().len()))
            .define("SET_RANK", compiled_rank(self.sets.axes().len()));
        let partial_bytes =
            if parts > 1 { set_count * parts * lanes * 2 * self.data_type.accumulator().size() } else { 0 };
        let (blocks, parts) = (tiles * parts, Divisor::new(parts));
        let params = Params {
            blocks,
            set_count,
            members_a_set: self.members.elements(),
            vectors,
            chunks_a_part,
            parts,
            sets,
            members,
            ..Params::zeroed()
        };
        Ok(Launcher { gpu, kernel: gpu.kernel(member)?, params, partial_bytes })
    }
}

/// One of a few values, since each is a kernel.
fn rounded_count(count: usize) -> usize {
    if count <= 4 { count.next_power_of_two() } else { count.next_multiple_of(4) }
}

pub(super) struct Launcher {
    gpu: &'static Gpu,
    kernel: Kernel<Params>,
    params: Params,
    partial_bytes: usize,
}

impl Launcher {
    pub fn launch(&self, stream: Stream, args: &SoftmaxArgs) -> Result<()> {
        self.gpu.scratch(stream, [self.partial_bytes], |[partials]| {
            let addresses = [*args.output, args.inputs[0], args.inputs[1], *partials].map(|buffer| buffer.address());
            let params = Params { addresses, scalars: [args.alpha, args.beta], ..self.params };
            if partials.is_none() {
                return self.kernel.launch(stream, params.blocks, &params);
            }
            self.kernel.launch(stream, params.blocks, &Params { phase: SUM_PARTS, ..params })?;
            self.kernel.launch(stream, params.blocks, &Params { phase: FINISH_PARTS, ..params })
        })
    }
}
