//! Checking and timing every solver on one case.

use std::time::{Duration, Instant};

use anyroc_core::device::Device;
use anyroc_core::error::{ErrorKind, Result};
use anyroc_core::ops::command::command;
use anyroc_core::solver::{Accuracy, Dispatchable, Entry, Plan, Stream, Task};
use anyroc_core::tensor::{DataType, Output};
use num_complex::Complex64;

use super::arrays::{Array, Buffers, decode, hash, placeholders, rounded};

/// The reference does about this many operations for a case, on as many results as that allows.
const REFERENCE_OPERATIONS: f64 = 2e7;
const CHECKED_RESULTS: (usize, usize) = (32, 1 << 16);

/// Short work is repeated, to amortise the timer's overhead.
const SHORTEST_MEASUREMENT: Duration = Duration::from_millis(1);
const MAX_REPEATS: u32 = 100;
const MEASUREMENTS: usize = 10;
const TIME_BUDGET: Duration = Duration::from_millis(200);

pub struct Case<Op: Dispatchable> {
    pub problem: Op,
    pub arrays: Vec<Array>,
    /// Which of the arrays is written, and how many results go into it.
    pub output: usize,
    pub results: usize,
    pub operations: f64,
    /// Whether a program's Find would search it.
    pub is_searched: bool,
    pub args: Binder<Op::Args>,
    pub expected: Box<dyn Fn(usize) -> Expected>,
}

/// Makes a call's arguments of the arrays' buffers, for a run that is timed or for one that is checked.
type Binder<Args> = Box<dyn Fn(&[Output], bool) -> Args>;

/// One result, as its alpha term and its beta term.
pub struct Expected {
    pub offset: usize,
    pub terms: [Complex64; 2],
}

/// A beta under which repeated runs do not overflow, since some solvers are slower on infinities.
pub fn bounded_beta(beta: Complex64, is_timed: bool) -> Complex64 {
    if is_timed && beta.norm() > 1.0 { (-1.0).into() } else { beta }
}

pub enum Verdict {
    Right(Duration),
    Wrong(String),
    Refused(String),
    Failed(String),
}

pub struct Row {
    pub solver: &'static str,
    /// Whether a call takes this solver when no Find came first.
    pub is_default: bool,
    pub verdict: Verdict,
}

pub trait Workload {
    /// As the log would write it.
    fn command(&self) -> String;
    fn operations(&self) -> f64;
    fn measure(&self, device: &'static dyn Device) -> Result<Vec<Row>>;
}

impl<Op: Dispatchable> Workload for Case<Op> {
    fn command(&self) -> String {
        command(&self.problem, &(self.args)(&placeholders(&self.arrays), false))
    }

    fn operations(&self) -> f64 {
        self.operations
    }

    fn measure(&self, device: &'static dyn Device) -> Result<Vec<Row>> {
        let buffers = Buffers::new(device, &self.arrays)?;
        let [checked, timed] = [false, true].map(|is_timed| (self.args)(&buffers.blocks, is_timed));
        let (dispatcher, task) = (device.catalog().of::<Op>(), Task::new(self.problem.clone(), &checked)?);
        let (default, samples) =
            (dispatcher.choose(&task)?.solver, samples(self.results, self.operations, &self.expected));

        let check_and_time = |entry: &dyn Entry<Op>| {
            let mut best = Duration::MAX;
            let plans: Vec<Plan<Op>> = dispatcher.variants(entry, &task)?;
            let mut refusal = None;
            for plan in &plans {
                buffers.fill(self.output)?;
                let first = match device.time(Stream::NULL, &|| plan(Stream::NULL, &checked)) {
                    Ok(time) => time,
                    Err(error) if is_refusal(error.kind()) => {
                        refusal = Some(error);
                        continue;
                    }
                    Err(error) => return Err(error),
                };
                let (got, data_type) = (buffers.download(self.output)?, self.arrays[self.output].data_type);
                if let Some(mismatch) = first_mismatch(&got, data_type, &samples, entry.accuracy()) {
                    return Ok(Verdict::Wrong(mismatch));
                }
                best = best.min(time(device, first, &|| plan(Stream::NULL, &timed))?);
            }
            refusal.filter(|_| best == Duration::MAX).map_or(Ok(Verdict::Right(best)), Err)
        };
        let rows = Vec::from_iter(dispatcher.entries().iter().map(|entry| {
            let verdict = check_and_time(&**entry).unwrap_or_else(|error| match is_refusal(error.kind()) {
                true => Verdict::Refused(error.to_string()),
                false => Verdict::Failed(error.to_string()),
            });
            Row { solver: entry.name(), is_default: entry.name() == default, verdict }
        }));

        // The kernels are in the disk cache by now, and this puts the result of Find beside them.
        if self.is_searched && device.find_db().is_some() {
            let stopwatch = |work: &dyn Fn() -> Result<()>, repeats| device.time_candidate(Stream::NULL, work, repeats);
            dispatcher.search(Stream::NULL, self.problem.clone(), &checked, &stopwatch, device.find_db())?;
        }
        Ok(rows)
    }
}

fn is_refusal(kind: ErrorKind) -> bool {
    matches!(kind, ErrorKind::Unsupported | ErrorKind::OutOfMemory)
}

/// All the results of a small case. Of a large one the first, the last, and a stratified sample.
fn samples(results: usize, operations: f64, expected: &dyn Fn(usize) -> Expected) -> Vec<Expected> {
    let affordable = (REFERENCE_OPERATIONS * results as f64 / operations.max(1.0)) as usize;
    let count = affordable.clamp(CHECKED_RESULTS.0, CHECKED_RESULTS.1).min(results);
    let start = |stratum: usize| (stratum as u128 * results as u128 / count as u128) as usize;
    let spread = (0..count).map(|at| start(at) + hash(at) % (start(at + 1) - start(at)));
    spread.chain([0, results - 1]).map(expected).collect()
}

/// An exact solver may round each term once. A bounded one may also be off by a small part of the largest result.
fn first_mismatch(got: &[u8], data_type: DataType, samples: &[Expected], accuracy: Accuracy) -> Option<String> {
    let epsilon = match data_type.part() {
        DataType::F16 => half::f16::EPSILON.to_f64(),
        DataType::Bf16 => half::bf16::EPSILON.to_f64(),
        DataType::F32 => f32::EPSILON.into(),
        DataType::F64 => f64::EPSILON,
        _ => 0.0,
    };
    let size = |sample: &Expected| sample.terms[0].norm() + sample.terms[1].norm();
    let floor = match accuracy {
        Accuracy::Exact => 0.0,
        Accuracy::Bounded => epsilon.max(1e-4) * samples.iter().map(size).fold(1.0, f64::max),
    };
    samples.iter().find_map(|sample| {
        let (got, want) =
            (decode(got, sample.offset, data_type), rounded(sample.terms[0] + sample.terms[1], data_type));
        let is_right = got == want || (got - want).norm() <= 2.0 * epsilon * size(sample) + floor;
        let show = |number: Complex64| if data_type.is_complex() { number.to_string() } else { number.re.to_string() };
        (!is_right).then(|| format!("element {} is {}, not {}", sample.offset, show(got), show(want)))
    })
}

/// The best of a few measurements. `first` is a cold run's time.
fn time(device: &'static dyn Device, first: Duration, work: &dyn Fn() -> Result<()>) -> Result<Duration> {
    let (started, mut best) = (Instant::now(), first);
    for _ in 0..MEASUREMENTS {
        let repeats = (SHORTEST_MEASUREMENT.div_duration_f64(best) as u32).clamp(1, MAX_REPEATS);
        best = best.min(device.time(Stream::NULL, &|| (0..repeats).try_for_each(|_| work()))? / repeats);
        if started.elapsed() > TIME_BUDGET {
            break;
        }
    }
    Ok(best)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_wrong_or_unwritten_result_is_a_mistake() {
        let samples = [0, 1].map(|offset| Expected { offset, terms: [1000.0.into(), 24.0.into()] });
        let mismatch =
            |got: [f32; 2], accuracy| first_mismatch(bytemuck::bytes_of(&got), DataType::F32, &samples, accuracy);
        assert_eq!(mismatch([1024.0, 1024.0], Accuracy::Exact), None);
        assert_eq!(mismatch([1024.0, 1024.0625], Accuracy::Exact).unwrap(), "element 1 is 1024.0625, not 1024");
        assert_eq!(mismatch([1024.0, 1024.0625], Accuracy::Bounded), None);
        assert!(mismatch([1025.0, 1024.0], Accuracy::Bounded).is_some());
        assert!(mismatch([f32::NAN, 1024.0], Accuracy::Bounded).is_some());
    }
}
