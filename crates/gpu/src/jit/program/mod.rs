//! Compiling a program's own HIP source. hipRTC takes it nearly as it is. For NVRTC, headers of ours define HIP's names
//! in CUDA's terms.
#![allow(unsafe_code)]

mod options;

use std::ffi::{CStr, CString, c_int};

use anyroc_core::device::{Binary, Program};
use anyroc_core::error::Result;
use anyroc_core::{ensure, error};

use super::compiler::{Compiler, OUT_OF_MEMORY, RtcProgram, Target, check};
use crate::sys::Dialect;

/// The status in both compilers.
const INVALID_OPTION: c_int = 5;

/// HIP's error.
const INVALID_SOURCE: u32 = 300;

/// What hipRTC has built in, and so what an install without AMD's headers can still offer.
const BUILT_IN_HEADERS: [&str; 7] = [
    "hip/hip_runtime.h",
    "hip/hip_runtime_api.h",
    "hip/hip_vector_types.h",
    "hip/hip_fp16.h",
    "hip/hip_bfloat16.h",
    "hip/hip_complex.h",
    "hip/hip_cooperative_groups.h",
];

const CUDA_PRELUDE: &str = "anyroc_prelude.h";
const CUDA_HEADERS: [(&str, &str); 13] = [
    (CUDA_PRELUDE, include_str!("cuda_prelude.h")),
    ("hip/hip_runtime.h", concat!("#include <stdint.h>\n", include_str!("indices.h"))),
    ("hip/hip_runtime_api.h", ""),
    ("hip/hip_vector_types.h", ""),
    ("hip/hip_fp16.h", "#include <cuda_fp16.h>\n"),
    ("hip/hip_bf16.h", include_str!("cuda_bf16.h")),
    ("hip/hip_bfloat16.h", "#include <hip/hip_bf16.h>\n"),
    ("hip/hip_complex.h", include_str!("cuda_complex.h")),
    ("hip/hip_cooperative_groups.h", "#include <cooperative_groups.h>\n"),
    ("stdint.h", include_str!("cuda_stdint.h")),
    ("cstdint", "#include <stdint.h>\n"),
    ("stddef.h", ""),
    ("cstddef", "namespace std { using ::size_t; using ::ptrdiff_t; }\n"),
];

/// Words that hipRTC knows without an include, with the macro that has the prelude bring them in. That costs time and
/// needs CUDA's headers, so only a program that mentions one gets it.
const ON_DEMAND: [(&str, &str); 4] = [
    ("half", "ANYROC_USES_HALF"),
    ("hip_bfloat16", "ANYROC_USES_BFLOAT16"),
    ("Complex", "ANYROC_USES_COMPLEX"),
    ("cooperative_groups", "ANYROC_USES_GROUPS"),
];

fn shim_headers(dialect: Dialect) -> Vec<(&'static str, String)> {
    let unless_installed = |name| {
        let indices = include_str!("indices.h");
        (name, format!("#if __has_include_next(<{name}>)\n#include_next <{name}>\n#else\n{indices}#endif\n"))
    };
    match dialect {
        Dialect::Hip => BUILT_IN_HEADERS.map(unless_installed).into(),
        Dialect::Cuda => CUDA_HEADERS.map(|(name, text)| (name, format!("#pragma once\n{text}\n"))).into(),
    }
}

fn c_string(text: impl Into<Vec<u8>>) -> CString {
    CString::new(text).unwrap_or_default()
}

impl Compiler {
    pub fn compile_program(
        &self,
        program: &Program,
        options: &[String],
        target: &Target,
        log: &mut String,
    ) -> Result<Binary> {
        let options = match target.dialect {
            Dialect::Hip => options::for_hiprtc(options, target),
            Dialect::Cuda => [options::for_nvrtc(options, target)?, self.cuda_environment(program)].concat(),
        };
        let options: Vec<_> = options.into_iter().map(c_string).collect();
        let shims = shim_headers(target.dialect).into_iter().map(|(name, text)| (c_string(name), c_string(text)));
        let shims = shims.filter(|(name, _)| program.headers.iter().all(|(own, _)| own != name));
        let (rtc, headers) = (&self.rtc, Vec::from_iter(program.headers.iter().cloned().chain(shims)));
        let unit = RtcProgram::new(rtc, &program.source, &program.name, &headers)?;
        for expression in &program.expressions {
            // SAFETY: the program is alive, and the expression ends in nul.
            check(unsafe { (rtc.add_expression)(unit.handle, expression.as_ptr()) })?;
        }
        let status = unit.compile(&options);
        ensure!(status != OUT_OF_MEMORY, OutOfMemory, "the host has no room to compile the program");
        *log = unit.log()?;
        let first_error = log.lines().find(|line| line.contains("error")).unwrap_or(log);
        ensure!(status != INVALID_OPTION, InvalidValue, "{first_error}");
        ensure!(status == 0, Hip(INVALID_SOURCE), "it does not compile for {}: {first_error}", target.architecture);

        let symbol = |expression: &CString| {
            let mut symbol = std::ptr::null();
            // SAFETY: the call writes the address of a C string that lives as long as the program.
            let found = unsafe { (rtc.lowered_name)(unit.handle, expression.as_ptr(), &mut symbol) } == 0;
            // SAFETY: as above.
            let symbol = (found && !symbol.is_null()).then(|| unsafe { CStr::from_ptr(symbol) }.into());
            symbol.ok_or_else(|| error!(Hip(INVALID_SOURCE), "{expression:?} names no kernel or variable"))
        };
        let symbols = program.expressions.iter().map(symbol).collect::<Result<_>>()?;
        Ok(Binary { code: unit.code()?, symbols })
    }

    /// The options that bring in our prelude, and CUDA's headers where they lie beside NVRTC in a toolkit or in pip's
    /// packages.
    fn cuda_environment(&self, program: &Program) -> Vec<String> {
        let texts = program.headers.iter().map(|(_, text)| text).chain([&program.source]).chain(&program.expressions);
        let texts: Vec<_> = texts.map(|text| text.to_string_lossy()).collect();
        let used = ON_DEMAND.into_iter().filter(|(word, _)| texts.iter().any(|text| text.contains(word)));
        let root = self.file.ancestors().nth(2);
        let folders = ["include", "include/cccl", "../cuda_runtime/include", "../cuda_cccl/include"];
        let folders = root.into_iter().flat_map(|root| folders.map(|folder| root.join(folder)));
        let includes = folders.filter(|folder| folder.is_dir()).map(|folder| format!("-I{}", folder.display()));
        used.map(|(_, name)| format!("-D{name}"))
            .chain(includes)
            .chain([format!("--pre-include={CUDA_PRELUDE}")])
            .collect()
    }
}
