//! Tensor reductions, with a value and its index as each group's totals. They are bandwidth-bound.
//!
//! The vector kernels track no indices. A block that may hold the minimum or maximum is searched again, from the cache.

pub mod blocking;

use anyroc_core::ops::reduction::{Reducer, Reduction, Rule};
use anyroc_core::solver::{Plan, Solver};
use anyroc_core::tensor::reduce_loops::{ReduceLoops, kept_loops};

use crate::Cpu;
use crate::convert::Sink;
use crate::index::inner_runs;
use crate::memory::cache::{PREFETCH_BYTES, starts_line};
use crate::memory::{View, ViewMut};
use crate::reduce::blocking::{Block, Callbacks, GroupReduction, Totals};
use crate::simd::*;

pub const REDUCTION: Solver<Cpu, Reduction> = Solver::exact("cpu-reduction", |_, task| {
    Ok(plan(task, with_float!(task.a.data_type, T => kernel::<T>(task.rule))))
});

type Kernel = fn(Rule, View<u8>, &Block, Totals<2>);

/// The index of a total that has no member yet. An f64 holds any real one exactly.
const NO_INDEX: f64 = f64::INFINITY;

fn plan(problem: &Reduction, kernel: Kernel) -> Plan<Reduction> {
    let &Reduction { rule, a, c, has_values, .. } = problem;
    let (numbers, members) = (a.packed_alike(c.lens()), problem.reduced_len() as f64);
    let positions = if rule.index_bytes.is_some() { problem.positions() } else { a.layout };
    let reduction = GroupReduction::new(&ReduceLoops::new(&numbers, [&a, &positions, &a]), a.data_type.size(), 1);
    let outputs = kept_loops(&numbers, [&c, &problem.indices()]);
    Box::new(move |_, args| {
        let results = Sink::new(&args.c, c.data_type, [args.alpha, args.beta]);
        let indices = ViewMut::<u8>::new(&args.indices);
        reduction.run(&Callbacks {
            identity: [rule.reducer.identity(), NO_INDEX],
            add: &|block, totals| kernel(rule, View::new(&args.a), block, totals),
            merge: &|a, b| merge(rule, a, b),
            finalize: &|groups, totals| {
                for (run, [in_c, in_indices]) in inner_runs(&outputs, groups.clone()) {
                    for (step, number) in run.enumerate() {
                        let [total, index] = totals.map(|column| column.get(number - groups.start));
                        let result = match rule.reducer {
                            Reducer::Mean => total / members,
                            Reducer::Norm2 => total.sqrt(),
                            _ => total,
                        };
                        let [along_c, along_indices] = outputs.axes()[0].strides.map(|stride| step * stride);
                        if has_values {
                            results.set(in_c + along_c, result);
                        }
                        if let Some(size) = rule.index_bytes {
                            let (at, index) =
                                (in_indices + along_indices, if index == NO_INDEX { 0 } else { index as i64 });
                            match size {
                                1 => indices.set(at, index as u8),
                                2 => indices.cast().set(at, index as u16),
                                4 => indices.cast().set(at, index as u32),
                                _ => indices.cast().set(at, index),
                            }
                        }
                    }
                }
            },
        })
    })
}

#[inline(always)]
fn merge(rule: Rule, a: [f64; 2], b: [f64; 2]) -> [f64; 2] {
    let takes_b = match rule.reducer {
        Reducer::Product => return [a[0] * b[0], NO_INDEX],
        reducer if !reducer.selects() => return [a[0] + b[0], NO_INDEX],
        _ if b[0].is_nan() => rule.propagates_nan && (!a[0].is_nan() || b[1] > a[1]),
        _ if a[0] == b[0] => b[1] < a[1],
        Reducer::Min => b[0] < a[0],
        _ => b[0] > a[0],
    };
    if takes_b { b } else { a }
}

fn kernel<T: Element>(rule: Rule) -> Kernel {
    macro_rules! one_for_each {
        ($($reducer:ident $(| $alike:ident)?),*) => {
            match rule.reducer {
                _ if rule.compute_type != <T::Real as Element>::TYPE => scalar_kernel::<T>,
                $(Reducer::$reducer $(| Reducer::$alike)? => |rule, a, block, totals| {
                    if block.along().strides[0] != 1 {
                        return scalar_kernel::<T>(rule, a, block, totals);
                    }
                    const REDUCER: Reducer = Reducer::$reducer;
                    let a = a.cast::<T>();
                    dispatch!(simd => vector_kernel(simd, Rule { reducer: REDUCER, ..rule }, a, block, totals))
                },)*
            }
        };
    }
    one_for_each!(Sum | Mean, Product, Min, Max, AbsMax, Norm1, Norm2)
}

fn scalar_kernel<T: Element>(rule: Rule, a: View<u8>, block: &Block, totals: Totals<2>) {
    (0..block.groups.len).for_each(|group| add_members::<T>(rule, a.cast(), block, group, totals));
}

#[inline(never)]
fn add_members<T: Element>(rule: Rule, a: View<T>, block: &Block, group: usize, totals: Totals<2>) {
    let total = block.members(group).fold(totals.map(|column| column.get(group)), |total, [offset, index, _]| {
        let value = a.get(offset).widen_f64();
        let term = match rule.reducer {
            Reducer::AbsMax | Reducer::Norm1 => value.abs(),
            Reducer::Norm2 => value * value,
            _ => value,
        };
        merge(rule, total, [term, index as f64])
    });
    totals.iter().zip(total).for_each(|(column, total)| column.set(group, total));
}

#[inline(always)]
fn step<R: Real, S: Simd>(rule: Rule, total: Vector<R, S>, values: Vector<R, S>) -> Vector<R, S> {
    let best = match rule.reducer {
        Reducer::Sum | Reducer::Mean => return total + values,
        Reducer::Product => return total * values,
        Reducer::Norm1 => return total + values.abs(),
        Reducer::Norm2 => return values.mul_add(values, total),
        Reducer::Min => total.at_most(values),
        Reducer::Max => total.at_least(values),
        Reducer::AbsMax => total.at_least(values.abs()),
    };
    if rule.propagates_nan { values.is_nan().select(values, best) } else { best }
}

#[inline(always)]
fn vector_kernel<T: Element, S: Simd>(simd: S, rule: Rule, a: View<T>, block: &Block, totals: Totals<2>) {
    let Block { offsets: [start, ..], groups, rows, run, .. } = *block;
    let (identity, width) = (T::Real::from_f64(rule.reducer.identity()).splat(simd), lanes::<T, S>());
    if run.len == 1 {
        let (column, (interleaved_rows, rest)) = (block.column::<T::Real>(0), block.interleaved_rows());
        column.fill(T::Real::from_f64(rule.reducer.identity()));
        for row_set in interleaved_rows {
            add_rows(simd, rule, a, block, row_set, column);
        }
        for row in rest {
            add_rows(simd, rule, a, block, [row], column);
        }
        for group in 0..groups.len {
            add_value(rule, a, block, group, column.get(group).to_f64(), totals);
        }
        return;
    }
    for group in 0..groups.len {
        let mut total = identity;
        for row in 0..rows.len {
            let a = a.part(start + group * groups.strides[0] + row * rows.strides[0], run.len);
            for_each_vector!(at, count in run.len, width => {
                if starts_line::<T>(at) {
                    a.prefetch(at + PREFETCH_BYTES / size_of::<T>());
                }
                let values = a.load_first(simd, at, count);
                total = step::<T::Real, S>(rule, total, values.first_or(count, identity));
            });
        }
        let value = match rule.reducer {
            Reducer::Product => total.as_slice().iter().map(|one| one.to_f64()).product(),
            reducer if !reducer.selects() => total.reduce_sum().to_f64(),
            _ if total.is_nan().any_true() => f64::NAN,
            Reducer::Min => total.reduce_min().to_f64(),
            _ => total.reduce_max().to_f64(),
        };
        // A group of one row is searched with vectors too.
        let wants_index = rule.reducer.selects() && rule.index_bytes.is_some() && rows.len == 1;
        let members = a.part(start + group * groups.strides[0], run.len);
        let Some((at, term)) = (if wants_index { find(simd, rule, members, value) } else { None }) else {
            add_value(rule, a, block, group, value, totals);
            continue;
        };
        let index = block.offsets[1] + group * groups.strides[1] + at * run.strides[1];
        let total = merge(rule, [totals[0].get(group), totals[1].get(group)], [term, index as i64 as f64]);
        totals.iter().zip(total).for_each(|(column, total)| column.set(group, total));
    }
}

/// The place and the term of the first member that equals `value`.
#[inline(always)]
fn find<T: Element, S: Simd>(simd: S, rule: Rule, members: View<T>, value: f64) -> Option<(usize, f64)> {
    let is_absolute = rule.reducer == Reducer::AbsMax;
    for start in (0..members.len()).step_by(lanes::<T, S>()) {
        let values = members.load_first(simd, start, members.len() - start);
        let hits = if is_absolute { values.abs() } else { values }.simd_eq(T::Real::from_f64(value)).to_bitmask();
        let at = start + hits.trailing_zeros() as usize;
        if hits != 0 && at < members.len() {
            return Some((at, if is_absolute { value } else { members.get(at).widen_f64() }));
        }
    }
    None
}

#[inline(always)]
fn add_rows<T: Element, S: Simd, const N: usize>(
    simd: S,
    rule: Rule,
    a: View<T>,
    block: &Block,
    rows: [usize; N],
    column: ViewMut<T::Real>,
) {
    let (block, rows) = (*block, block.rows_of(a, 0, rows));
    for_each_vector!(at, count in block.groups.len, lanes::<T, S>() => {
        let mut total = column.load_first(simd, at, count);
        for row in rows {
            total = step::<T::Real, S>(rule, total, row.load_first(simd, at, count));
            if starts_line::<T>(at) {
                row.prefetch(at + block.prefetch_distance::<T>(0, at));
            }
        }
        column.store_first(simd, at, count, total);
    });
}

/// Merges the vector kernel's result for one group of a block into the totals.
#[inline(always)]
fn add_value<T: Element>(rule: Rule, a: View<T>, block: &Block, group: usize, value: f64, totals: Totals<2>) {
    let old = [totals[0].get(group), totals[1].get(group)];
    if !rule.reducer.selects() || rule.index_bytes.is_none() {
        return totals[0].set(group, merge(rule, old, [value, NO_INDEX])[0]);
    }
    // No member has a lower index than the block's first.
    let first_index = block.offsets[1] as f64;
    if value.is_nan() || merge(rule, old, [value, first_index])[1] == first_index {
        add_members(rule, a, block, group, totals);
    }
}
