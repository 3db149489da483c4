use anyroc_core::ops::scatter_add::ScatterAdd;
use anyroc_core::tensor::{DataType, Layout, Tensor};

use crate::harness::{Case, Data, Estimate, Operand, Placement, Random, Slots, Sum};

/// The position of an element in row-major order.
fn coordinates(mut index: usize, lens: &[usize]) -> Vec<usize> {
    let mut position = vec![0; lens.len()];
    for (coordinate, len) in position.iter_mut().zip(lens).rev() {
        (*coordinate, index) = (index % len, index / len);
    }
    position
}

fn case(random: &mut Random) -> Case<ScatterAdd> {
    let (data_type, rank, elements) = (random.pick(&DataType::FLOATS), random.between(1, 4), random.spread(1, 10_000));
    let lens = random.lens(rank, elements);
    let (mut dims, others): (Vec<_>, Vec<_>) = (0..rank).partition(|_| random.one_in(2));
    let is_adjacent = dims.windows(2).all(|pair| pair[1] == pair[0] + 1);
    let start = if is_adjacent { dims.first().copied().unwrap_or(0) } else { 0 };
    if random.one_in(4) {
        dims.reverse();
    }
    let mut dy_lens = Vec::from_iter(others.iter().map(|&dim| lens[dim]));
    let rows = random.spread(1, (20_000 / dy_lens.iter().product::<usize>()).min(3000));
    let index_rank = if dims.is_empty() { 0 } else { random.pick(&[1, 1, 2]) };
    let index_lens = random.lens(index_rank, rows);
    dy_lens.splice(start..start, index_lens.iter().copied());

    let (hard, index_type) = (random.hard_data(data_type, elements), random.pick(&[DataType::I32, DataType::I64]));
    let (data, has_errors) = (random.pick(&[Data::Integers, Data::Reals, hard]), random.one_in(4));
    let (mut slots, dy_tensor) = (Slots::default(), Tensor::new(data_type, random.input_layout(&dy_lens)));
    let dy = slots.input(0, dy_tensor, || random.value(data));
    let tensors =
        Vec::from_iter(dims.iter().map(|&dim| (Tensor::new(index_type, random.input_layout(&index_lens)), dim)));
    let indices = Vec::from_iter(tensors.iter().enumerate().map(|(which, &(tensor, dim))| {
        let reach = lens[dim] + usize::from(has_errors);
        slots.input(1 + which, tensor, || random.between(0, 2 * reach - 1) as f64 - reach as f64)
    }));
    let dx_tensor = Tensor::new(data_type, random.output_layout(&lens));
    let dx = Operand::new("dx", Placement::tensor(&dx_tensor), || random.value(data));

    let mut sums = Vec::from_iter(dx.values().into_iter().map(|old| Sum::of_products(&[old], &[1.0])));
    let mut errors = vec![5.0; dims.len()];
    for (at, &term) in dy.iter().enumerate() {
        let (mut rest, mut position, mut is_valid) = (coordinates(at, &dy_lens), vec![0; rank], true);
        let row = rest.drain(start..start + index_rank).zip(&index_lens).fold(0, |row, (at, len)| row * len + at);
        others.iter().zip(rest).for_each(|(&dim, at)| position[dim] = at);
        for (which, &dim) in dims.iter().enumerate() {
            let (index, len) = (indices[which][row], lens[dim] as f64);
            position[dim] = index.rem_euclid(len) as usize;
            if !(-len..len).contains(&index) {
                (errors[which], is_valid) = (-1.0, false);
            }
        }
        if is_valid {
            sums[position.iter().zip(&lens).fold(0, |offset, (at, len)| offset * len + at)].add(term);
        }
    }
    let expected = sums.into_iter().map(|sum| sum.estimate(data, data_type.accumulator(), rows));
    slots.update(0, dx_tensor, dx.expecting(expected));
    if let Ok(layout) = Layout::new(&[dims.len()], &[random.between(1, 2)]) {
        let (tensor, expected) = (Tensor::new(DataType::I32, layout), errors.into_iter().map(Estimate::exactly));
        slots.update(1, tensor, Operand::new("error", Placement::tensor(&tensor), || 5.0).expecting(expected));
    }
    let problem = ScatterAdd::new(&dy_tensor, &tensors, &dx_tensor, slots.tensors.outputs[1].as_ref()).unwrap();
    slots.case(problem, |buffers| buffers).repeatable(true)
}

crate::suite! {
    indexed_sums: 80, case;
}
