//! Adam, on packed tensors.

use anyroc_core::composite::Composite;
use anyroc_core::error::Result;
use anyroc_core::ops::adam::{Adam, FOUND_INF, GRAD, GRAD_SCALE, HALF_PARAM, MAX_EXP_AVG_SQ, PARAM, STEP};
use anyroc_core::ops::tensors::Buffers;
use anyroc_core::solver::{Plan, Solver, Task};
use anyroc_core::tensor::DataType;

use crate::jit::source::{Source, twin};
use crate::runtime::Gpu;
use crate::tile::vector_width;

pub const ADAM: Solver<Gpu, Adam> = Solver::exact("gpu-adam", plan);

const SOURCE: Source = Source::new("adam", "adam/adam.hip");
const THREADS: usize = 256;

twin! {
    struct Params {
        inputs: [usize; 4],
        outputs: [usize; 4],
        grad: usize,
        half_param: usize,
        steps: usize,
        new_steps: usize,
        grad_scale: usize,
        found_inf: usize,
        len: usize,
        grad_sign: f64,
        l2: f64,
        betas: [f64; 2],
        complements: [f64; 2],
        log_betas: [f64; 2],
        decay_before: f64,
        decay_after: f64,
        step_size: f64,
        epsilon: f64,
        step: u32,
        corrects_step_size: u32,
        corrects_epsilon: u32,
        padding: u32,
    }
}

fn plan(gpu: &'static Gpu, task: &Task<Adam>) -> Result<Plan<Adam>> {
    let (mut composite, tensors) = (Composite::new(gpu), &task.tensors);
    let packing = composite.pack_all(tensors, task.aligned)?;
    let (data_type, len) = (tensors.input(PARAM).data_type, tensors.input(PARAM).elements());
    let width = vector_width(task.aligned, data_type.size(), []);
    let spec = SOURCE
        .with_threads(THREADS)
        .alias("T", data_type)
        .alias("Grad", tensors.input(GRAD).data_type)
        .alias("Half", tensors.outputs[HALF_PARAM].map_or(DataType::F16, |half| half.data_type))
        .alias("Compute", data_type.accumulator())
        .constant("WIDTH", width)
        .constant("AMSGRAD", tensors.inputs[MAX_EXP_AVG_SQ].is_some());
    let kernel = gpu.kernel(spec)?;
    Ok(composite.plan::<Adam>(move |run, args| {
        packing.run(run, &args.buffers, |Buffers { inputs, outputs }| {
            let update = args.update;
            let params = Params {
                inputs: std::array::from_fn(|which| inputs[which].address()),
                outputs: std::array::from_fn(|which| outputs[which].address()),
                grad: inputs[GRAD].address(),
                half_param: outputs[HALF_PARAM].address(),
                steps: inputs[STEP].address(),
                new_steps: 0,
                grad_scale: inputs[GRAD_SCALE].address(),
                found_inf: inputs[FOUND_INF].address(),
                len,
                grad_sign: update.grad_sign,
                l2: update.l2,
                betas: update.betas,
                complements: update.betas.map(|beta| 1.0 - beta),
                log_betas: update.betas.map(f64::ln),
                decay_before: update.decay_before,
                decay_after: update.decay_after,
                step_size: update.step_size,
                epsilon: update.epsilon,
                step: args.step,
                corrects_step_size: update.corrects_step_size.into(),
                corrects_epsilon: update.corrects_epsilon.into(),
                padding: 0,
            };
            let blocks = (len / width + len % width).div_ceil(THREADS);
            run.launch(outputs[PARAM], |stream| kernel.launch(stream, blocks, &params))?;
            if outputs[STEP].is_none() {
                return Ok(());
            }
            let params = Params { new_steps: outputs[STEP].address(), ..params };
            run.launch(outputs[STEP], |stream| kernel.launch(stream, 1, &params))
        })
    }))
}
