//! rocblas-bench's GEMMs, and their reference.

use anyroc_core::ensure;
use anyroc_core::error::Result;
use anyroc_core::ops::blas::{
    Args, Batch, Factor, Gemm, GemmArgs, GemmShape, GemmTypes, Multiplication, Operand, Product, Scalars, Stored,
};
use anyroc_core::solver::Dispatchable;
use anyroc_core::tensor::{DataType, Layout, Output};
use clap::Parser;
use num_complex::Complex64;

use super::arrays::{Array, Content, rounded, value};
use super::flags::{self, Ignored};
use super::measure::{Case, Expected, Workload, bounded_beta};

pub const FUNCTIONS: [&str; 6] =
    ["gemm", "gemm_ex", "gemm_batched", "gemm_batched_ex", "gemm_strided_batched", "gemm_strided_batched_ex"];

/// The defaults are rocblas-bench's, but a batch with no stride is dense.
#[derive(Parser)]
#[command(rename_all = "snake_case")]
struct Flags {
    #[arg(long, short = 'f')]
    function: String,
    #[arg(long, short = 'r', default_value = "f32_r", value_parser = flags::precision)]
    precision: DataType,
    #[arg(long, value_parser = flags::precision)]
    a_type: Option<DataType>,
    #[arg(long, value_parser = flags::precision)]
    b_type: Option<DataType>,
    #[arg(long, value_parser = flags::precision)]
    c_type: Option<DataType>,
    #[arg(long, value_parser = flags::precision)]
    d_type: Option<DataType>,
    #[arg(long, value_parser = flags::precision)]
    compute_type: Option<DataType>,
    #[arg(long = "transposeA", default_value = "N", value_parser = ["N", "T", "C"], ignore_case = true)]
    transpose_a: String,
    #[arg(long = "transposeB", default_value = "N", value_parser = ["N", "T", "C"], ignore_case = true)]
    transpose_b: String,
    #[arg(long, short = 'm', alias = "m", default_value_t = 128)]
    sizem: u32,
    #[arg(long, short = 'n', alias = "n", default_value_t = 128)]
    sizen: u32,
    #[arg(long, short = 'k', alias = "k", default_value_t = 128)]
    sizek: u32,
    #[arg(long, alias = "batch", default_value_t = 1)]
    batch_count: u32,
    #[arg(long, default_value_t = 128)]
    lda: u32,
    #[arg(long, default_value_t = 128)]
    ldb: u32,
    #[arg(long, default_value_t = 128)]
    ldc: u32,
    #[arg(long, default_value_t = 128)]
    ldd: u32,
    #[arg(long, alias = "bsa")]
    stride_a: Option<i64>,
    #[arg(long, alias = "bsb")]
    stride_b: Option<i64>,
    #[arg(long, alias = "bsc")]
    stride_c: Option<i64>,
    #[arg(long)]
    stride_d: Option<i64>,
    #[arg(long, value_parser = flags::finite)]
    alpha: Option<f64>,
    #[arg(long, default_value_t = 0.0, value_parser = flags::finite)]
    alphai: f64,
    #[arg(long, value_parser = flags::finite)]
    beta: Option<f64>,
    #[arg(long, default_value_t = 0.0, value_parser = flags::finite)]
    betai: f64,
    #[arg(long)]
    outofplace: bool,
    #[arg(long, default_value_t = 0)]
    math_mode: u8,
    /// Our own. It applies to those of alpha and beta that have no value in the line.
    #[arg(long)]
    device_scalars: bool,
}

const IGNORED: &Ignored = &[
    ("verify", Some('v')),
    ("test", Some('t')),
    ("iters", Some('i')),
    ("cold_iters", Some('j')),
    ("initialization", None),
    ("arithmetic_check", None),
    ("algo", None),
    ("solution_index", None),
    ("flags", None),
    ("atomics_allowed", None),
    ("atomics_not_allowed", None),
    ("any_stride", None),
    ("device", None),
    ("parallel_devices", None),
    ("workspace", None),
    ("workspace_size", None),
    ("api", None),
    ("fortran", None),
    ("HMM", None),
    ("c_noalias_d", None),
    ("flush_batch_count", None),
    ("flush_memory_size", None),
    ("log_function_name", None),
    ("log_datatype", None),
    ("use_hipblaslt", None),
    // Scripts pass these to every function.
    ("incx", None),
    ("incy", None),
    ("kl", None),
    ("ku", None),
    ("side", None),
    ("uplo", None),
    ("diag", None),
    ("stride_x", None),
    ("stride_y", None),
];

/// The arrays of a case, in this order. Those of pointers come last, in the order of their matrices.
const C: usize = 2;
const D: usize = 3;
const FACTORS: usize = 4;
const POINTER_ARRAYS: usize = 6;

/// A call, whichever problem it becomes. The entries of a pointer array are laid out as those of a strided batch.
#[derive(Clone, Copy)]
struct Call {
    /// A, B, C and D.
    matrices: [Operand; 4],
    compute: DataType,
    factors: [Complex64; 2],
    is_out_of_place: bool,
    is_pointer_array: bool,
    are_on_device: [bool; 2],
}

/// One case, or none if the call has nothing to do.
pub fn cases(words: &[String]) -> Result<Vec<Box<dyn Workload>>> {
    let flags: Flags = flags::parse(words, IGNORED)?;
    let call = flags.call()?;
    let [a, b, c, d] = call.matrices;
    if d.is_empty() {
        return Ok(Vec::new());
    }
    let on_device = flags.device_scalars;
    if call.is_pointer_array || call.compute.is_complex() {
        let [a, b, d] = [a, b, d].map(|it| {
            if call.is_pointer_array { Operand { batch: Batch::pointer_array(it.batch.count), ..it } } else { it }
        });
        let scalars = Scalars { types: [call.compute; 2], on_device };
        let problem = Product { kind: Multiplication::Plain, inputs: [a, b], outputs: [d], scalars };
        let first = if call.is_pointer_array { POINTER_ARRAYS } else { 0 };
        return Ok(vec![call.case(problem, move |buffers, [alpha, beta]| Args {
            alpha,
            beta,
            inputs: [*buffers[first], *buffers[first + 1]],
            outputs: [buffers[first + D]],
        })]);
    }

    let stored = [a, b, c, d].map(|it| Stored {
        transposed: it.transposed,
        leading: it.strides[usize::from(!it.transposed)] as i64,
        batch_stride: it.batch.stride as i64,
    });
    let shape =
        GemmShape::new([d.sizes[0], d.sizes[1], a.sizes[1]].map(|size| size as i64), d.batch.count as i64, stored)?;
    let types = GemmTypes::new(a.data_type, d.data_type, call.compute)?;
    let problem = |shape| Gemm {
        shape,
        types,
        scalars_on_device: on_device,
        allows_tf32: flags.math_mode == 1,
        fp16_alt: Default::default(),
    };
    let args = move |buffers: &[Output], [alpha, beta]: [Factor; 2]| {
        let (c, d) = (*buffers[if call.is_out_of_place { C } else { D }], buffers[D]);
        GemmArgs { alpha: alpha.into(), a: *buffers[0], b: *buffers[1], beta: beta.into(), c, d }
    };
    Ok(Vec::from_iter(shape.map(|shape| call.case(problem(shape), args))))
}

impl Flags {
    /// Those of the inputs, of the outputs and of the scalars.
    fn types(&self) -> Result<[DataType; 3]> {
        let is_extended = self.function.ends_with("_ex");
        let given = [self.a_type, self.b_type, self.c_type, self.d_type, self.compute_type];
        let [a, b, c, d, compute] = given.map(|own| own.filter(|_| is_extended).unwrap_or(self.precision));
        let compute = if compute == DataType::Bf16 { DataType::F32 } else { compute };
        ensure!(a == b && c == d, Unsupported, "A is {a}, B is {b}, C is {c} and D is {d}, but each pair must agree");
        if !(compute.is_complex() && [a, c] == [compute; 2]) {
            GemmTypes::new(a, c, compute)?;
        }
        Ok([a, c, compute])
    }

    fn call(&self) -> Result<Call> {
        let [input, output, compute] = self.types()?;
        let factors = [(self.alpha.unwrap_or(1.0), self.alphai), (self.beta.unwrap_or(0.0), self.betai)];
        let factors = factors.map(|(re, im)| rounded(Complex64::new(re, im), compute));
        let are_on_device = [self.alpha, self.beta].map(|given| self.device_scalars && given.is_none());
        let [is_zero, adds_nothing] = [0, 1].map(|at| factors[at] == Complex64::ZERO && !are_on_device[at]);
        let is_pointer_array = self.function.starts_with("gemm_batched");
        let is_out_of_place = self.outofplace
            && self.function.ends_with("_ex")
            && !(adds_nothing || is_pointer_array || compute.is_complex());
        let [m, n, k] = [self.sizem, self.sizen, if is_zero { 0 } else { self.sizek }].map(|size| size as usize);
        let count = if self.function.contains("batched") { self.batch_count as usize } else { 1 };

        // As in rocblas-bench, a leading dimension or an output's stride that is too small is raised.
        let matrix = |data_type,
                      [rows, columns]: [usize; 2],
                      letter: &str,
                      leading: u32,
                      stride: Option<i64>,
                      is_output: bool| {
            let transposed = !letter.eq_ignore_ascii_case("N");
            let [rows, columns] = if transposed { [columns, rows] } else { [rows, columns] };
            let leading = rows.max(leading as usize);
            let collides = |stride: &i64| {
                let layout = Layout::new(&[rows, columns, count], &[1, leading, stride.unsigned_abs() as usize]);
                is_output && layout.is_ok_and(|layout| layout.overlaps_itself())
            };
            let stride = stride.filter(|stride| !is_pointer_array && !collides(stride)).map(|stride| stride as isize);
            let batch = Batch::strided(count, stride.unwrap_or((leading as isize).saturating_mul(columns as isize)));
            let stored = Operand { batch, ..Operand::matrix(data_type, [rows, columns], leading) };
            let stored = if letter.eq_ignore_ascii_case("C") { stored.conjugate() } else { stored };
            stored.check_span("a matrix").map(|()| if transposed { stored.transpose() } else { stored })
        };
        let a = matrix(input, [m, k], &self.transpose_a, self.lda, self.stride_a, false)?;
        let b = matrix(input, [k, n], &self.transpose_b, self.ldb, self.stride_b, false)?;
        let c = matrix(output, [m, n], "N", self.ldc, self.stride_c, !is_out_of_place)?;
        let d = if is_out_of_place { matrix(output, [m, n], "N", self.ldd, self.stride_d, true)? } else { c };
        Ok(Call { matrices: [a, b, c, d], compute, factors, is_out_of_place, is_pointer_array, are_on_device })
    }
}

impl Call {
    fn arrays(&self) -> Vec<Array> {
        let is_read = self.factors[1] != Complex64::ZERO && !self.is_out_of_place;
        let matrices = self.matrices.iter().enumerate().map(|(at, it)| Array {
            data_type: it.data_type,
            len: if at == C && !self.is_out_of_place { 0 } else { it.bytes() / it.data_type.size() },
            content: if at == D && !is_read { Content::Unwritten } else { Content::Random },
        });
        let factors =
            self.factors.map(|factor| Array { data_type: self.compute, len: 1, content: Content::All(factor) });
        let pointer_arrays =
            self.matrices.iter().enumerate().filter(|_| self.is_pointer_array).map(|(array, it)| Array {
                data_type: DataType::I64,
                len: it.batch.count,
                content: Content::Pointers { array, step: it.batch.stride as usize * it.data_type.size() },
            });
        matrices.chain(factors).chain(pointer_arrays).collect()
    }

    fn case<Op: Dispatchable>(
        self,
        problem: Op,
        args: impl Fn(&[Output], [Factor; 2]) -> Op::Args + 'static,
    ) -> Box<dyn Workload> {
        let ([m, n], k, count) = (self.matrices[D].sizes, self.matrices[0].sizes[1], self.matrices[D].batch.count);
        let results = (m * n).saturating_mul(count);
        Box::new(Case {
            problem,
            arrays: self.arrays(),
            output: D,
            results,
            operations: results as f64 * k as f64 * if self.compute.is_complex() { 8.0 } else { 2.0 },
            is_searched: false,
            args: Box::new(move |buffers, is_timed| {
                let on_host = [self.factors[0], bounded_beta(self.factors[1], is_timed)].map(Factor::Host);
                let factor = |at: usize| {
                    if self.are_on_device[at] { Factor::Device(*buffers[FACTORS + at]) } else { on_host[at] }
                };
                args(buffers, [factor(0), factor(1)])
            }),
            expected: Box::new(move |position| self.expected(position / (m * n), [position % m, position / m % n])),
        })
    }

    fn expected(&self, entry: usize, [i, j]: [usize; 2]) -> Expected {
        let offset = |array: usize, index| {
            let matrix = &self.matrices[array];
            (matrix.batch.origin() + matrix.offset(index)).wrapping_add_signed(entry as isize * matrix.batch.stride)
        };
        let read = |array: usize, index| {
            let stored = value(array, offset(array, index), self.matrices[array].data_type);
            if self.matrices[array].conjugated { stored.conj() } else { stored }
        };
        let sum: Complex64 = (0..self.matrices[0].sizes[1]).map(|at| read(0, [i, at]) * read(1, [at, j])).sum();
        let old = read(if self.is_out_of_place { C } else { D }, [i, j]);
        Expected { offset: offset(D, [i, j]), terms: [self.factors[0] * sum, self.factors[1] * old] }
    }
}
