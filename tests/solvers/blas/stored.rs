//! Operands of BLAS cases: where a caller would put their elements, and the full matrices that those stand for.

use anyroc_core::ops::blas::{Args, Batch, Factor, Kind, Operand as BlasOperand, Problem, Scalars, Structure};
use anyroc_core::solver::Dispatchable;
use anyroc_core::tensor::{DataType, Input, Output};
use num_complex::Complex64;

use crate::harness::{Case, Data, Estimate, Operand, Placement, Random, Sum, round_to};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Storage {
    Full,
    /// With this many diagonals below and above the main one.
    Banded([usize; 2]),
    Packed,
    Vector(isize),
}

/// What all the operands of a case have in common.
#[derive(Clone, Copy, Debug)]
pub struct Setting {
    pub data: Data,
    pub count: usize,
    pub listed: bool,
    pub on_device: bool,
}

impl Setting {
    pub fn draw(random: &mut Random, data_type: DataType) -> Self {
        let (data, count) = (random.data(data_type.part()), random.pick(&[1, 1, 1, 2, 3, 9]));
        Self { data, count, listed: random.one_in(4), on_device: random.one_in(3) }
    }

    /// Often with hard data, in which the operands' products stay in range.
    pub fn or_hard(self, random: &mut Random, data_type: DataType, count: usize) -> Self {
        let is_hard = data_type.part().is_float() && random.one_in(3);
        Self { data: if is_hard { random.squarable_data(data_type.part(), count) } else { self.data }, ..self }
    }

    /// For sums that are too long for one f32 accumulator.
    pub fn for_long_sums(random: &mut Random, data_type: DataType) -> Self {
        let data = if random.one_in(4) { Data::NonNegative } else { random.constant() };
        Self { data, count: 1, ..Self::draw(random, data_type) }
    }

    /// A size up to `max` that leaves a batch no more work than one matrix.
    pub fn size(&self, random: &mut Random, max: usize) -> usize {
        random.size(1, (max / self.count.isqrt() / self.count.min(2)).max(1))
    }

    /// Alpha and beta.
    pub fn factors(&self, random: &mut Random, types: [DataType; 2]) -> [Complex64; 2] {
        if types[0] == DataType::I32 {
            return [(); 2].map(|()| random.pick(&[0.0, 1.0, -2.0, 3.0]).into());
        }
        [0, 1].map(|at| {
            let re = random.scalars(self.data, types[at].part())[at];
            let is_complex = types[at].is_complex() && random.one_in(2);
            Complex64::new(re, if is_complex { random.factor(self.data, types[at].part()) } else { 0.0 })
        })
    }
}

/// A batch of matrices in memory.
#[derive(Clone)]
pub struct Stored {
    pub map: BlasOperand,
    /// The row and column before any `op()`, and the offset in a batch entry, of each element that a call may touch.
    elements: Vec<([usize; 2], usize)>,
    /// The offset of each batch entry in the buffer.
    starts: Vec<usize>,
    /// Batch entry by batch entry, in the order of the elements.
    values: Vec<Complex64>,
    expected: Option<Vec<Bound>>,
}

/// A value, and the total size of the terms that made it.
#[derive(Clone, Copy, Default)]
pub struct Bound {
    pub value: Complex64,
    pub tolerance: f64,
}

impl Bound {
    pub fn of(value: Complex64) -> Self {
        Self { value, tolerance: value.l1_norm() }
    }

    /// `self + factor * other`, where a factor of 0 ignores what it multiplies.
    pub fn plus(self, factor: Complex64, other: Self) -> Self {
        match factor == Complex64::ZERO {
            true => self,
            false => {
                // The product of two real numbers has no imaginary part, even if one is infinite.
                let is_real = factor.im == 0.0 && other.value.im == 0.0;
                let term = if is_real { (factor.re * other.value.re).into() } else { factor * other.value };
                Self { value: self.value + term, tolerance: self.tolerance + factor.l1_norm() * other.tolerance }
            }
        }
    }

    /// Turns the size of so many terms into the error that adding them may leave.
    pub fn rounded(self, data: Data, arithmetic: DataType, terms: usize) -> Self {
        let unit = Sum { value: 0.0, magnitude: 1.0 }.estimate(data, arithmetic.part(), terms);
        Self { tolerance: self.tolerance * unit.tolerance, ..self }
    }
}

/// The shape of one operand. `triangle` says whether the upper one is stored, and what the rest is.
#[derive(Clone, Copy)]
pub struct Shape {
    pub data_type: DataType,
    pub sizes: [usize; 2],
    pub storage: Storage,
    pub triangle: Option<(bool, Structure)>,
    pub transposed: bool,
    pub conjugated: bool,
}

impl Shape {
    pub fn general(data_type: DataType, sizes: [usize; 2]) -> Self {
        Self { data_type, sizes, storage: Storage::Full, triangle: None, transposed: false, conjugated: false }
    }

    pub fn vector(random: &mut Random, data_type: DataType, len: usize) -> Self {
        let step = random.pick(&[1, 1, 1, 1, -1, 2, -3]);
        Self { storage: Storage::Vector(step), ..Self::general(data_type, [len, 1]) }
    }

    pub fn triangle(random: &mut Random, data_type: DataType, n: usize, storage: Storage, rests: &[Structure]) -> Self {
        let structure =
            Some(random.pick(rests)).filter(|structure| *structure != Structure::Hermitian || data_type.is_complex());
        let triangle = Some((random.one_in(2), structure.unwrap_or(Structure::Symmetric)));
        Self { storage, triangle, ..Self::general(data_type, [n, n]) }
    }

    /// The same sizes, as the result of any `op()`.
    pub fn with_any_op(self, random: &mut Random) -> Self {
        let transposed = random.one_in(2);
        Self { transposed, conjugated: transposed && random.one_in(2), ..self }
    }

    pub fn transpose(self) -> Self {
        Self { sizes: [self.sizes[1], self.sizes[0]], transposed: !self.transposed, ..self }
    }

    pub fn input(self, random: &mut Random, setting: Setting) -> Stored {
        let direction = random.pick(&[1, 1, 1, 1, -1, 0]);
        self.place(random, setting, direction)
    }

    pub fn output(self, random: &mut Random, setting: Setting) -> Stored {
        let direction = random.pick(&[1, 1, 1, -1]);
        self.place(random, setting, direction)
    }

    fn place(self, random: &mut Random, setting: Setting, direction: isize) -> Stored {
        let (data_type, gap) = (self.data_type, random.pick(&[0, 0, 1, 8]));
        let [m, n] = if self.transposed { [self.sizes[1], self.sizes[0]] } else { self.sizes };
        let upper = self.triangle.is_some_and(|(upper, _)| upper);
        let [mut below, mut above] = if let Storage::Banded(band) = self.storage { band } else { [m, n] };
        if self.triangle.is_some() {
            *if upper { &mut below } else { &mut above } = 0;
        }
        let leading = gap + if matches!(self.storage, Storage::Banded(_)) { below + above + 1 } else { m };
        let offset = |i: usize, j: usize| match self.storage {
            Storage::Full => i + j * leading,
            Storage::Banded(_) => above + i - j + j * leading,
            Storage::Packed if upper => i + j * (j + 1) / 2,
            Storage::Packed => i + j * (2 * n - j - 1) / 2,
            Storage::Vector(step) => step.unsigned_abs() * if step < 0 { m - 1 - i } else { i },
        };
        let rows = |j: usize| j.saturating_sub(above)..m.min(j + below + 1);
        let elements: Vec<_> = (0..n).flat_map(|j| rows(j).map(move |i| ([i, j], offset(i, j)))).collect();

        let mut map = match self.storage {
            Storage::Full => BlasOperand::matrix(data_type, [m, n], leading),
            Storage::Banded(_) => BlasOperand::banded(data_type, [m, n], [below, above], leading),
            Storage::Packed => BlasOperand::packed(data_type, n, upper),
            Storage::Vector(step) => BlasOperand::vector(data_type, m, step),
        };
        map = self.triangle.map_or(map, |(upper, structure)| map.triangle(upper, structure));
        map = if self.transposed { map.transpose() } else { map };
        map = if self.conjugated { map.conjugate() } else { map };
        let span = elements.iter().map(|element| element.1 + 1).max().unwrap_or(0);
        let (count, pitch) = (setting.count, (span + random.pick(&[0, 0, 3])) * direction.unsigned_abs());
        let starts = (0..count).map(|at| pitch * if direction < 0 { count - 1 - at } else { at }).collect();
        map.batch = if setting.listed {
            Batch::pointer_array(count)
        } else {
            Batch::strided(count, direction * pitch as isize)
        };
        let mut stored = Stored { map, elements, starts, values: Vec::new(), expected: None };
        stored.fill(|_| Complex64::new(random.value(setting.data), random.value(setting.data)));
        stored
    }
}

impl Stored {
    pub fn none() -> Self {
        Self { map: BlasOperand::NONE, elements: Vec::new(), starts: Vec::new(), values: Vec::new(), expected: None }
    }

    /// Sets each stored element from its row and column before any `op()`. What must not be read becomes NaN.
    pub fn fill(&mut self, mut value: impl FnMut([usize; 2]) -> Complex64) {
        let BlasOperand { data_type, structure, .. } = self.map;
        let mut at_offset = vec![None; self.offsets().max().map_or(0, |last| last + 1)];
        let places = self.elements.iter().cycle().map(|element| element.0).zip(self.offsets());
        let values = places.map(|([i, j], offset)| {
            *at_offset[offset].get_or_insert_with(|| {
                let Complex64 { re, im } = if i == j && structure == Structure::Unit { NAN } else { value([i, j]) };
                let im = if data_type.is_complex() { round_to(data_type.part(), im) } else { 0.0 };
                Complex64::new(round_to(data_type.part(), re), im)
            })
        });
        self.values = values.collect();
    }

    /// Fills it with NaN if the factor that it has is 0.
    pub fn scaled_by(mut self, factor: Complex64) -> Self {
        if factor == Complex64::ZERO {
            self.fill(|_| NAN);
        }
        self
    }

    fn offsets(&self) -> impl Iterator<Item = usize> {
        self.starts.iter().flat_map(|start| self.elements.iter().map(move |element| start + element.1))
    }

    fn place(&self, [i, j]: [usize; 2]) -> [usize; 2] {
        if self.map.transposed { [j, i] } else { [i, j] }
    }

    /// The rows of the full matrix of each batch entry, after any `op()`.
    pub fn matrices(&self) -> Vec<Vec<Vec<Complex64>>> {
        let BlasOperand { sizes: [m, n], structure, conjugated, .. } = self.map;
        let matrix = |entry: usize| {
            let mut rows = vec![vec![Complex64::ZERO; n]; m];
            for (element, &value) in self.elements.iter().zip(&self.values[entry * self.elements.len()..]) {
                let ([i, j], value) = (self.place(element.0), if conjugated { value.conj() } else { value });
                rows[i][j] = value;
                match structure {
                    Structure::Unit if i == j => rows[i][j] = Complex64::ONE,
                    Structure::Hermitian if i == j => rows[i][j] = value.re.into(),
                    Structure::Hermitian => rows[j][i] = value.conj(),
                    Structure::Symmetric => rows[j][i] = value,
                    _ => {}
                }
            }
            rows
        };
        (0..self.starts.len()).map(matrix).collect()
    }

    /// Makes it an output, each of whose stored elements `result` gives from the entry, row and column.
    pub fn expecting(mut self, result: impl Fn(usize, [usize; 2]) -> Bound) -> Self {
        let positions =
            (0..self.starts.len()).flat_map(|entry| self.elements.iter().map(move |element| (entry, element.0)));
        let expected = positions.map(|(entry, [i, j])| {
            let bound = result(entry, self.place([i, j]));
            if i == j && self.map.structure == Structure::Hermitian {
                Bound { value: bound.value.re.into(), ..bound }
            } else {
                bound
            }
        });
        self.expected = Some(expected.collect());
        self
    }

    fn operand(&self, name: &'static str) -> Operand {
        let (part, parts) = (self.map.data_type.part(), 1 + usize::from(self.map.data_type.is_complex()));
        let split = |value: Complex64| [value.re, value.im].into_iter().take(parts);
        let placement = Placement::at(part, self.offsets().flat_map(|at| at * parts..(at + 1) * parts).collect());
        let operand =
            Operand::from_values(name, placement, &self.values.iter().copied().flat_map(split).collect::<Vec<_>>());
        let Some(expected) = &self.expected else { return operand };
        // Which parts of a complex number an infinity reaches, and whether as NaN, depends on the formula.
        let estimate = |value, tolerance: f64| {
            if parts == 2 && !tolerance.is_finite() { Estimate::ANY } else { Estimate::within(value, tolerance) }
        };
        operand.expecting(expected.iter().flat_map(|own| split(own.value).map(|value| estimate(value, own.tolerance))))
    }
}

const NAN: Complex64 = Complex64::new(f64::NAN, f64::NAN);

/// An input that is `None` is the first output.
pub fn case<K: Kind, const IN: usize, const OUT: usize>(
    kind: K,
    (setting, types, factors): (Setting, [DataType; 2], [Complex64; 2]),
    inputs: [Option<Stored>; IN],
    outputs: [Stored; OUT],
) -> Case<Problem<K, IN, OUT>>
where
    Problem<K, IN, OUT>: Dispatchable<Args = Args<IN, OUT>>,
{
    let mut operands = Vec::new();
    let mut add = |name, stored: &Stored| {
        if stored.map.is_empty() {
            return None;
        }
        operands.push(stored.operand(name));
        if stored.map.batch.pointer_array {
            let size = stored.map.data_type.size();
            operands.push(Operand::pointers(operands.len() - 1, stored.starts.iter().map(|start| start * size)));
        }
        Some(operands.len() - 1)
    };
    let output_places = outputs.each_ref().map(|stored| add("an output", stored));
    let input_places = inputs.each_ref().map(|own| own.as_ref().map_or(output_places[0], |own| add("an input", own)));
    let factor_places = [0, 1].map(|at| {
        let (map, elements) = (BlasOperand::vector(types[at], 1, 1), vec![([0, 0], 0)]);
        add("a scalar", &Stored { map, elements, starts: vec![0], values: vec![factors[at]], expected: None })
    });
    let problem = Problem {
        kind,
        inputs: inputs.map(|own| own.map_or(outputs[0].map, |own| own.map)),
        outputs: outputs.map(|own| own.map),
        scalars: Scalars { types, on_device: setting.on_device },
    };
    Case::new(problem, operands, move |buffers| {
        let buffer = |place: Option<usize>| place.map_or(Output::NONE, |place| buffers[place]);
        let input = |place| -> Input { *buffer(place) };
        let [alpha, beta] = [0, 1].map(|at| match setting.on_device {
            true => Factor::Device(input(factor_places[at])),
            false => Factor::Host(factors[at]),
        });
        Args { alpha, beta, inputs: input_places.map(input), outputs: output_places.map(buffer) }
    })
    .repeatable(true)
    .with_note(format!("{setting:?}, alpha and beta {factors:?}"))
}

/// For a problem that has no scalars.
pub fn no_factors(setting: Setting, data_type: DataType) -> (Setting, [DataType; 2], [Complex64; 2]) {
    (Setting { on_device: false, ..setting }, [data_type.accumulator(); 2], [Complex64::ONE, Complex64::ZERO])
}

/// Full, banded or packed.
pub fn any_storage(random: &mut Random, n: usize) -> Storage {
    let band = [(); 2].map(|()| random.spread(1, n + 2) - 1);
    random.pick(&[Storage::Full, Storage::Full, Storage::Banded(band), Storage::Packed])
}
