//! The GEMM lines of hipblas-bench and hipblaslt-bench, as lines of rocblas-bench, from which both descend.

use anyroc_core::error::Result;
use anyroc_core::{ensure, error};

use super::lines::{ROCBLAS_BENCH, is_flag};

/// hipblaslt-bench's flags for what comes before or after the product.
#[rustfmt::skip]
const EPILOGUE: [&str; 12] = [
    "activation_type", "bias_vector", "scaleA", "scaleB", "scaleC", "scaleD", "scaleAlpha_vector", "amaxScaleA",
    "amaxScaleB", "amaxD", "use_e", "gradient",
];

/// Its flags that choose a solution or the timing, or only describe the epilogue.
#[rustfmt::skip]
const IGNORED: [&str; 26] = [
    "activation_arg1", "activation_arg2", "algo_method", "api_method", "aux_type", "bias_source", "bias_type",
    "c_equal_d", "compute_input_typeA", "compute_input_typeB", "flush", "function_filter", "lde",
    "print_kernel_info", "requested_solution", "rotating", "scale_type", "skip_slow_solution_ratio", "splitk",
    "stride_e", "swizzleA", "swizzleB", "use_gpu_timer", "use_user_args", "wgm", "workspace",
];

/// A flag with its dashes, and its values.
type Flag = (String, Vec<String>);

fn flags_of(words: &[String]) -> Result<Vec<Flag>> {
    let mut flags = Vec::<Flag>::new();
    for word in words.iter().flat_map(|word| word.splitn(2, '=')) {
        match flags.last_mut() {
            _ if is_flag(word) && word.parse::<f64>().is_err() => flags.push((word.into(), Vec::new())),
            Some((_, values)) => values.push(word.into()),
            None => return Err(error!(InvalidValue, "'{word}' follows no flag")),
        }
    }
    Ok(flags)
}

/// The last value that a flag is given under any of its names, or "" if it has none.
fn value<'a>(flags: &'a [Flag], names: &[&str]) -> Option<&'a str> {
    let (_, values) = flags.iter().rfind(|(name, _)| names.contains(&name.as_str()))?;
    Some(values.last().map_or("", String::as_str))
}

/// Of a flag that comes twice the later counts, so `defaults` yield to the line and `overrides` do not.
fn line(defaults: &str, flags: Vec<Flag>, overrides: &str) -> Vec<String> {
    let words = |text: &str| Vec::from_iter(text.split_whitespace().map(String::from));
    let given = flags.into_iter().flat_map(|(name, values)| [name].into_iter().chain(values));
    [ROCBLAS_BENCH.into()].into_iter().chain(words(defaults)).chain(given).chain(words(overrides)).collect()
}

/// The flags for a compute type, which has TF32 if it names a narrower type for f32 inputs.
fn compute_flags(scalar: &str, is_fast: bool) -> String {
    format!("--compute_type {scalar} --math_mode {}", u8::from(is_fast))
}

pub fn from_hipblas(words: &[String]) -> Result<Vec<String>> {
    let mut flags = flags_of(words)?;
    let is_complex = value(&flags, &["--c_type"]).or(value(&flags, &["-r", "--precision"]));
    let is_complex = is_complex.is_some_and(|name| name.ends_with(['c', 'z']));
    let overrides = match value(&flags, &["--compute_type_gemm"]) {
        None => String::new(),
        Some(compute) => {
            let scalar = match compute.split('_').next().unwrap_or_default() {
                "c16f" => "f16",
                "c32f" => "f32",
                "c64f" => "f64",
                "c32i" => "i32",
                _ => return Err(error!(InvalidValue, "--compute_type_gemm is '{compute}', which is no compute type")),
            };
            compute_flags(&format!("{scalar}_{}", if is_complex { 'c' } else { 'r' }), compute.contains("fast"))
        }
    };
    flags.retain(|(name, _)| !["--compute_type_gemm", "--inplace"].contains(&name.as_str()));
    Ok(line("", flags, &overrides))
}

pub fn from_hipblaslt(words: &[String], note: &dyn Fn(String)) -> Result<Vec<String>> {
    let mut flags = flags_of(words)?;
    let is_set = |name: &str| {
        value(&flags, &[&format!("--{name}")]).is_some_and(|given| !["0", "none", "false"].contains(&given))
    };
    ensure!(!is_set("grouped_gemm"), Unsupported, "grouped GEMM is not supported");
    let left_out = Vec::from_iter(EPILOGUE.into_iter().filter(|name| is_set(name)));
    if !left_out.is_empty() {
        note(format!("only the product is run, without --{}", left_out.join(", --")));
    }

    let compute = value(&flags, &["--compute_type"]).unwrap_or("f32_r").trim_start_matches("c_");
    let is_fast = compute == "xf32_r" || (compute.starts_with("f32_") && compute != "f32_r");
    let placement = if is_set("c_equal_d") { "" } else { "--outofplace" };
    let overrides = format!("{} {placement}", compute_flags(if is_fast { "f32_r" } else { compute }, is_fast));
    let function =
        value(&flags, &["-f", "--function"]).filter(|&name| name != "matmul").unwrap_or("gemm_strided_batched_ex");
    let defaults = format!("-f {function} -r f16_r --lda 0 --ldb 0 --ldc 0 --ldd 0");

    flags.retain(|(name, _)| {
        let name = name.trim_start_matches('-');
        !["f", "function", "compute_type", "grouped_gemm"]
            .iter()
            .chain(&EPILOGUE)
            .chain(&IGNORED)
            .any(|&own| own == name)
    });
    for (name, _) in flags.iter_mut().filter(|(name, _)| ["--transA", "--transB"].contains(&name.as_str())) {
        *name = name.replace("trans", "transpose");
    }
    Ok(line(&defaults, flags, &overrides))
}
