//! What the blocked GEMM queues for its microkernel to prefetch.

use super::{Blocked, Task, Worker};
use crate::convert::{Loop, Source};
use crate::gemm::{Blocking, MR, Matmul, Panels};
use crate::memory::Prefetcher;
use crate::pool;
use crate::simd::Real;

const MIN_K_TO_PREFETCH: usize = 24;

impl<R: Real> Blocked<R> {
    pub(super) fn prefetches(&self) -> bool {
        let Blocking { cycles, m, n, has_constant_b, .. } = self.blocking;
        let is_large = cycles > if self.dot.is_some() || has_constant_b { 2e4 } else { 1e5 };
        // A shallow product reads little, and in order.
        is_large && self.blocking.kc >= MIN_K_TO_PREFETCH && (m > 3 * MR || n <= 2 * self.arch.fma_lanes)
    }

    /// Queues the next MC block of `a`, and part of the next KC block of `b`. `rest` starts at the current KC block.
    pub(super) fn prefetch(&self, worker: &mut Worker<R>, rest: &Task, top: usize, next_index: Option<usize>) {
        let Blocking { matmul: Matmul { ref a, ref b, ref c, .. }, kc, mc, dot, .. } = self.blocking;
        let next = match rest.ks.len() > kc {
            true => Some(Task { ks: rest.ks.start + kc..rest.ks.end, ..rest.clone() }),
            false => next_index.map(|index| self.task(index)),
        };
        worker.queue.clear();
        // Packing words is a pass of its own, which the hardware cannot overlap with the products.
        let push = |source: Source, at, loops: [Loop; 2], queue: &mut Prefetcher| match dot {
            Some(_) => source.prefetch_cold(at, &loops, queue),
            None => source.prefetch(at, &loops, queue),
        };
        if rest.ks.len() <= kc && self.counts[2] == 1 {
            // The FMA kernel prefetches the output itself, and so does AMX's where it writes it.
            let output = dot.filter(|dot| !(dot.is_amx() && worker.unit_writes)).map(|_| worker.sink.as_source());
            let loops = c.loops([mc.min(rest.m.end - top), rest.n.len()]);
            for source in [worker.sink.residual, output].into_iter().flatten() {
                source.prefetch(c.at(rest.entry, [top, rest.n.start]), &loops, &mut worker.queue);
            }
        }
        let mc_block =
            if top + mc < rest.m.end { Some((rest, top + mc)) } else { next.as_ref().map(|next| (next, next.m.start)) };
        if let Some((task, top)) = mc_block {
            let lens = [mc.min(task.m.end - top), task.ks.len().min(kc)];
            let start = [top, task.ks.start];
            if self.has_a(worker, task) {
                let packed_a = self.a_slot(worker, task, start).as_ptr().addr();
                worker.queue.push(packed_a, size_of::<R>(), lens.into_iter().zip([self.a_pitch, 1]));
            } else {
                push(worker.a, a.at(task.entry, start), a.loops(lens), &mut worker.queue);
            }
        }
        let b_at = |task: &Task| b.at(task.entry, [task.n.start, task.ks.start]);
        let Some(next) = next.filter(|next| b_at(next) != b_at(rest)) else { return };
        // The last few MC blocks share this, so that the data is still in the cache when it is packed.
        let mc_blocks = rest.m.len().div_ceil(mc).min(if dot.is_some() { 12 } else { 4 });
        let Some(turn) = mc_blocks.checked_sub((rest.m.end - top).div_ceil(mc)) else { return };
        let (mut start, mut lens) = ([next.n.start, next.ks.start], [next.n.len(), next.ks.len().min(kc)]);
        if let Some(form) = worker.constant_b {
            let Panels { nr, part_pitch, pitch } = self.panels;
            let share = pool::share(dot.map_or(lens[1], |dot| dot.words(lens[1])) * nr, mc_blocks, turn);
            let first = form.view::<R>().as_ptr().addr() + (self.in_constant_b(&next) + share.start) * size_of::<R>();
            let runs = lens[0].div_ceil(nr) * (pitch / part_pitch);
            return worker.queue.push(first, size_of::<R>(), [(share.len(), 1), (runs, part_pitch)]);
        }
        let outer = usize::from(b.strides[1] > b.strides[0]);
        let share = pool::share(lens[outer], mc_blocks, turn);
        (start[outer], lens[outer]) = (start[outer] + share.start, share.len());
        push(worker.b, b.at(next.entry, start), b.loops(lens), &mut worker.queue);
    }
}
