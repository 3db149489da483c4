//! Whether two strided arrays share a byte. Those that only interleave, such as two blocks of one matrix, do not.
//!
//! A shared byte is a solution of `Σ stride·index = distance` in bounded integers. Strides that nest leave a
//! depth-first search one or two candidates for each index.

use num_integer::gcd;

use super::MAX_RANK;

/// The candidates after which a search gives up, and the arrays count as disjoint.
const MAX_CANDIDATES: usize = 1 << 16;

/// A stride in bytes, and the last index along it.
#[derive(Clone, Copy, Default)]
struct Term {
    stride: usize,
    last: usize,
}

/// The bytes of an array.
#[derive(Clone, Copy)]
pub struct Footprint {
    start: usize,
    /// The bytes of an element count as one more dimension.
    terms: tinyvec::ArrayVec<[Term; MAX_RANK + 1]>,
}

impl Footprint {
    /// `dims` gives each positive length with its stride in elements, and `start` is the lowest address.
    pub fn new(start: usize, element_size: usize, dims: impl IntoIterator<Item = (usize, usize)>) -> Self {
        let dims = dims.into_iter().filter(|&(len, stride)| len > 1 && stride > 0);
        let terms = dims.map(|(len, stride)| Term { stride: stride * element_size, last: len - 1 });
        Self { start, terms: terms.chain([Term { stride: 1, last: element_size - 1 }]).collect() }
    }

    pub fn overlaps(&self, other: &Self) -> bool {
        // Counting the other array's indices back from its last byte puts all terms on one side.
        let Some(distance) = other.start.saturating_add(last_offset(&other.terms)).checked_sub(self.start) else {
            return false;
        };
        let mut terms: tinyvec::ArrayVec<[Term; 2 * (MAX_RANK + 1)]> =
            self.terms.into_iter().chain(other.terms).collect();
        terms.sort_unstable_by_key(|term| term.stride);
        let mut count = 1;
        for next in 1..terms.len() {
            let (inner, outer) = (terms[count - 1], terms[next]);
            if outer.stride.is_multiple_of(inner.stride) && outer.stride / inner.stride <= inner.last + 1 {
                terms[count - 1].last += outer.stride / inner.stride * outer.last;
            } else {
                (terms[count], count) = (outer, count + 1);
            }
        }
        // The first term has a stride of 1.
        let (run, rest) = (terms[0].last, &terms[1..count]);
        has_solution(rest, distance, run, &mut { MAX_CANDIDATES })
    }
}

fn last_offset(terms: &[Term]) -> usize {
    terms.iter().map(|term| term.stride * term.last).sum()
}

/// Whether some indices give an offset from `distance - run` to `distance`. The strides ascend.
fn has_solution(terms: &[Term], distance: usize, run: usize, candidates: &mut usize) -> bool {
    let Some((outer, inner)) = terms.split_last() else { return distance <= run };
    if distance % terms.iter().fold(0, |divisor, term| gcd(divisor, term.stride)) > run {
        return false;
    }
    let first = distance.saturating_sub(last_offset(inner) + run).div_ceil(outer.stride);
    for index in first..=outer.last.min(distance / outer.stride) {
        let Some(left) = candidates.checked_sub(1) else { break };
        *candidates = left;
        if has_solution(inner, distance - index * outer.stride, run, candidates) {
            return true;
        }
    }
    false
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;
    use crate::tensor::Layout;

    #[test]
    fn the_search_agrees_with_a_list_of_all_bytes() {
        let (mut random, mut overlaps) = (fastrand::Rng::with_seed(1), 0);
        for _ in 0..20_000 {
            let [(a, a_bytes), (b, b_bytes)] = [(); 2].map(|()| {
                let (start, size, rank) = (random.usize(..100), 1 << random.usize(..4), random.usize(1..4));
                let (lens, strides): (Vec<_>, Vec<_>) =
                    (0..rank).map(|_| (random.usize(1..5), random.usize(..30))).unzip();
                let layout = Layout::new(&lens, &strides).unwrap();
                let bytes = layout.offsets().flat_map(|offset| (0..size).map(move |byte| start + offset * size + byte));
                (Footprint::new(start, size, layout.dims()), bytes.collect::<HashSet<_>>())
            });
            assert_eq!(a.overlaps(&b), !a_bytes.is_disjoint(&b_bytes));
            overlaps += usize::from(a.overlaps(&b));
        }
        assert!((4000..16_000).contains(&overlaps));
    }
}
