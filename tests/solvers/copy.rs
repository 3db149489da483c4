//! Contiguous and Fill, on random bits.

use anyroc_core::ops::copy::{Contiguous, ContiguousArgs, Fill, FillArgs};
use anyroc_core::tensor::{DataType, Layout, MAX_RANK, Tensor};

use crate::harness::{Case, Operand, Placement, Random};

/// Enough for several tiles and threads.
const MEDIUM: [usize; 2] = [1, 200_000];

/// More than a core's caches hold.
fn large(data_type: DataType) -> [usize; 2] {
    [(8 << 20) / data_type.size(), (16 << 20) / data_type.size()]
}

fn contiguous_case(random: &mut Random, data_type: DataType, [min, max]: [usize; 2]) -> Case<Contiguous> {
    let rank = random.pick(&[1, 2, 2, 2, 3, 3, 3, 4, 4, 4, 5, 6, 7, MAX_RANK]).min(if min > 1 { 3 } else { MAX_RANK });
    let elements = random.between(min, max) >> if min == 1 { random.pick(&[0, 0, 2, 4, 8, 12]) } else { 0 };
    let lens = random.lens(rank, elements.max(1));
    let (x, y) = match random.between(0, 3) {
        0 | 1 => (random.permuted_layout(&lens), Layout::packed(&lens).unwrap()),
        2 => (random.input_layout(&lens), Layout::packed(&lens).unwrap()),
        _ => (random.input_layout(&lens), random.output_layout(&lens)),
    };
    case_of(random, data_type, [x, y])
}

/// Many small or narrow transposes.
fn planes_case(random: &mut Random, data_type: DataType) -> Case<Contiguous> {
    let lens @ [outer, _, rows, columns] = [9, 300, 20, 40].map(|max| random.size(2, max));
    let x = Layout::new(&lens, &[rows * columns, outer * rows * columns, 1, rows]).unwrap();
    case_of(random, data_type, [x, Layout::packed(&lens).unwrap()])
}

fn case_of(random: &mut Random, data_type: DataType, [x, y]: [Layout; 2]) -> Case<Contiguous> {
    let in_place = random.one_in(40);
    let [x, y] = [if in_place { y } else { x }, y].map(|layout| Tensor::new(data_type, layout));
    let source = Operand::from_bits("x", Placement::tensor(&x), || random.bits());
    let bits = source.bits().to_vec();
    let operands = match in_place {
        true => vec![source.expecting_bits(bits)],
        false => vec![Operand::poisoned("y", Placement::tensor(&y)).expecting_bits(bits), source],
    };
    Case::new(Contiguous::new(&x, &y).unwrap(), operands, |at| ContiguousArgs { x: *at[at.len() - 1], y: at[0] })
}

fn fill_case(random: &mut Random, [min, max]: [usize; 2], data_type: DataType) -> Case<Fill> {
    let (rank, elements) = (random.spread(1, MAX_RANK), random.spread(min, max));
    let lens = random.lens(rank, elements);
    let y = Tensor::new(data_type, random.output_layout(&lens));
    let bits = if random.one_in(4) { 0 } else { random.bits() >> (64 - 8 * data_type.size()) };
    let output = Operand::poisoned("y", Placement::tensor(&y)).expecting_bits(vec![bits; y.elements()]);
    Case::new(Fill::new(&y).unwrap(), vec![output], move |at| FillArgs { bits, y: at[0] })
}

mod contiguous {
    use super::*;

    crate::suite! {
        one_byte: 150, |random| contiguous_case(random, DataType::I8, MEDIUM);
        two_bytes: 150, |random| contiguous_case(random, DataType::F16, MEDIUM);
        four_bytes: 200, |random| contiguous_case(random, DataType::F32, MEDIUM);
        eight_bytes: 150, |random| contiguous_case(random, DataType::F64, MEDIUM);
        planes_four_bytes: 30, |random| planes_case(random, DataType::F32);
        planes_eight_bytes: 20, |random| planes_case(random, DataType::F64);
        large_two_bytes: 2, |random| contiguous_case(random, DataType::F16, large(DataType::F16));
        large_four_bytes: 4, |random| contiguous_case(random, DataType::F32, large(DataType::F32));
        large_eight_bytes: 6, |random| contiguous_case(random, DataType::F64, large(DataType::F64));
    }
}

mod fill {
    use super::*;

    crate::suite! {
        one_byte: 40, |random| fill_case(random, MEDIUM, DataType::I8);
        two_bytes: 40, |random| fill_case(random, MEDIUM, DataType::F16);
        four_bytes: 40, |random| fill_case(random, MEDIUM, DataType::F32);
        eight_bytes: 40, |random| fill_case(random, MEDIUM, DataType::F64);
        large_eight_bytes: 3, |random| fill_case(random, large(DataType::F64), DataType::F64);
    }
}
