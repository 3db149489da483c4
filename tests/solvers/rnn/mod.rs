mod model;
mod network;
mod noisy;
mod recurrence;
mod reference;

use anyroc_core::tensor::DataType;

use crate::harness::{Operand, Placement, Random};

fn dense(data_type: DataType, len: usize) -> Placement {
    Placement::new(data_type, 0, [(len, 1)])
}

/// Between `-scale` and `scale`.
fn reals(random: &mut Random, name: &'static str, data_type: DataType, len: usize, scale: f64) -> Operand {
    Operand::new(name, dense(data_type, len), || random.value(crate::harness::Data::Scaled(scale)))
}

/// Equal or not, and some perhaps 0. The first is the longest.
fn lengths(random: &mut Random, samples: usize, steps: usize) -> Vec<u32> {
    let shortest = random.pick(&[0, 1, 1, steps, steps]);
    (0..samples).map(|sample| if sample == 0 { steps } else { random.between(shortest, steps) } as u32).collect()
}

/// For each sample, the row of each of its steps in the packed order. Equal lengths keep their order.
fn packed_rows(lengths: &[u32]) -> Vec<Vec<usize>> {
    let (mut order, mut rows, mut next): (Vec<_>, _, _) =
        ((0..lengths.len()).collect(), vec![Vec::new(); lengths.len()], 0..);
    order.sort_by_key(|&sample| std::cmp::Reverse(lengths[sample]));
    for step in 0..lengths[order[0]] {
        order.iter().filter(|&&sample| lengths[sample] > step).for_each(|&sample| rows[sample].extend(next.next()));
    }
    rows
}
