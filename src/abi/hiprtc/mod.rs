//! hipRTC, declared in `hip/hiprtc.h`. A program is ours, and the vendor's compiler sees it only while it compiles.

use std::ffi::CString;

use anyroc_core::device::{Binary, Program};
use anyroc_core::error::{Error, ErrorKind};
use hiprtcResult::*;

use super::current_device;
use super::guard::{Status, intern};
use super::prelude::*;
use crate::handles::{Compilation, RtcProgram};

/// What a call returns. `anyroc_last_error` gives the cause.
#[derive(Clone, Copy, Debug, PartialEq, VariantArray)]
#[repr(C)]
pub enum hiprtcResult {
    HIPRTC_SUCCESS = 0,
    HIPRTC_ERROR_OUT_OF_MEMORY = 1,
    HIPRTC_ERROR_PROGRAM_CREATION_FAILURE = 2,
    HIPRTC_ERROR_INVALID_INPUT = 3,
    HIPRTC_ERROR_INVALID_PROGRAM = 4,
    HIPRTC_ERROR_INVALID_OPTION = 5,
    HIPRTC_ERROR_COMPILATION = 6,
    HIPRTC_ERROR_BUILTIN_OPERATION_FAILURE = 7,
    HIPRTC_ERROR_NO_NAME_EXPRESSIONS_AFTER_COMPILATION = 8,
    HIPRTC_ERROR_NO_LOWERED_NAMES_BEFORE_COMPILATION = 9,
    HIPRTC_ERROR_NAME_EXPRESSION_NOT_VALID = 10,
    HIPRTC_ERROR_INTERNAL_ERROR = 11,
    HIPRTC_ERROR_LINKING = 100,
}

impl Status for hiprtcResult {
    const SUCCESS: Self = HIPRTC_SUCCESS;

    fn failure(kind: ErrorKind) -> Self {
        use ErrorKind::*;
        match kind {
            InvalidHandle => HIPRTC_ERROR_INVALID_PROGRAM,
            InvalidPointer | InvalidSize | InvalidValue | InvalidRank | Miopen(_) | Hipblas(_) => {
                HIPRTC_ERROR_INVALID_INPUT
            }
            OutOfMemory => HIPRTC_ERROR_OUT_OF_MEMORY,
            Hip(number) => Enum::from_number(number as c_int).known().unwrap_or(HIPRTC_ERROR_INTERNAL_ERROR),
            Unsupported | NoDevice | Internal => HIPRTC_ERROR_INTERNAL_ERROR,
        }
    }
}

/// cbindgen:ignore
pub type hiprtcProgram = Token<RtcProgram>;

fn with_program<R>(prog: hiprtcProgram, work: impl FnOnce(&mut Compilation) -> Result<R>) -> Result<R> {
    work(&mut prog.get("prog")?.lock())
}

fn texts(name: &str, list: In<In<c_char>>, count: c_int) -> Result<Vec<CString>> {
    match at_least(0, format_args!("the count of {name}"), count)? {
        0 => Ok(Vec::new()),
        count => list.items(name, count)?.enumerate().map(|(at, text)| text.text(&format!("{name}[{at}]"))).collect(),
    }
}

fn binary(compilation: &Compilation, otherwise: hiprtcResult) -> Result<&Binary> {
    compilation.binary.as_ref().ok_or_else(|| error!(Hip(otherwise as u32), "prog has not been compiled"))
}

fn compile(Compilation { program, log, binary }: &mut Compilation, options: &[String]) -> Result<()> {
    log.clear();
    let outcome = current_device().and_then(|device| device.modules()?.compile(program, options, log));
    *binary = Some(outcome.map_err(|error| {
        // Programs print the log when a compile fails, so it must hold the cause.
        if log.is_empty() {
            *log = format!("error: {error}\n");
        }
        let is_option = error.kind() == ErrorKind::InvalidValue;
        let status = if is_option { HIPRTC_ERROR_INVALID_OPTION } else { HIPRTC_ERROR_COMPILATION };
        Error::new(ErrorKind::Hip(status as u32), error)
    })?);
    Ok(())
}

/// With its closing 0, unless it is empty: programs test the size to learn whether the compiler said anything.
fn log_bytes(compilation: &Compilation) -> usize {
    compilation.log.len() + usize::from(!compilation.log.is_empty())
}

/// The name of a result. The text is never freed.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hiprtcGetErrorString(result: Enum<hiprtcResult>) -> *const c_char {
    intern(&result.known().map_or("Invalid HIPRTC error code".into(), |known| format!("{known:?}")))
}

/// 9.0, as every release of AMD's hipRTC says.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hiprtcVersion(major: Out<c_int>, minor: Out<c_int>) -> hiprtcResult {
    guard(|| Out::write_each(["major", "minor"], [major, minor], [9, 0]))
}

/// Makes a program of copies of a source and of the headers that it may include by these names. `name` may be null.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hiprtcCreateProgram(
    prog: Out<hiprtcProgram>,
    src: In<c_char>,
    name: In<c_char>,
    numHeaders: c_int,
    headers: In<In<c_char>>,
    includeNames: In<In<c_char>>,
) -> hiprtcResult {
    guard(|| {
        ensure!(!prog.is_null(), InvalidHandle, "prog is null");
        let name = name.text("name").ok().filter(|name| !name.is_empty()).unwrap_or_else(|| c"CompileSource".into());
        let (names, headers) =
            (texts("includeNames", includeNames, numHeaders)?, texts("headers", headers, numHeaders)?);
        let headers = names.into_iter().zip(headers).collect();
        prog.create(
            "prog",
            RtcProgram::new(Program { name, source: src.text("src")?, headers, expressions: Vec::new() }),
        )
    })
}

/// Ends a program, and the lowered names that it gave.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hiprtcDestroyProgram(prog: Out<hiprtcProgram>) -> hiprtcResult {
    guard_release(|| prog.read("prog")?.destroy("prog"))
}

/// Names a kernel or a variable, such as `scale<float>` or `&total`, whose symbol will be asked for.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hiprtcAddNameExpression(prog: hiprtcProgram, name_expression: In<c_char>) -> hiprtcResult {
    guard(|| {
        with_program(prog, |compilation| {
            let expression = name_expression.text("name_expression")?;
            let too_late = HIPRTC_ERROR_NO_NAME_EXPRESSIONS_AFTER_COMPILATION as u32;
            ensure!(compilation.binary.is_none(), Hip(too_late), "prog has been compiled already");
            ensure!(!expression.is_empty(), InvalidValue, "name_expression is empty");
            if !compilation.program.expressions.contains(&expression) {
                compilation.program.expressions.push(expression);
            }
            Ok(())
        })
    })
}

/// Compiles for the current device. On NVIDIA, AMD's options are translated. On the CPU it runs `hipcc`, which needs
/// its toolchain.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hiprtcCompileProgram(
    prog: hiprtcProgram,
    numOptions: c_int,
    options: In<In<c_char>>,
) -> hiprtcResult {
    guard(|| {
        let options = texts("options", options, numOptions)?;
        let options: Vec<_> = options.iter().map(|option| option.to_string_lossy().into_owned()).collect();
        with_program(prog, |compilation| compile(compilation, &options))
    })
}

/// The symbol of a name expression. The text lasts until the program is destroyed or compiled again.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hiprtcGetLoweredName(
    prog: hiprtcProgram,
    name_expression: In<c_char>,
    lowered_name: Out<*const c_char>,
) -> hiprtcResult {
    guard(|| {
        with_program(prog, |compilation| {
            let expression = name_expression.text("name_expression")?;
            let symbols = &binary(compilation, HIPRTC_ERROR_NO_LOWERED_NAMES_BEFORE_COMPILATION)?.symbols;
            let at = compilation.program.expressions.iter().position(|known| *known == expression);
            let unknown = HIPRTC_ERROR_NAME_EXPRESSION_NOT_VALID as u32;
            let at = at.ok_or_else(|| error!(Hip(unknown), "{expression:?} was not added to prog"))?;
            lowered_name.write("lowered_name", symbols[at].as_ptr())
        })
    })
}

/// The bytes of the last compile's messages with their closing 0, or 0 if there were none.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hiprtcGetProgramLogSize(prog: hiprtcProgram, logSizeRet: Out<usize>) -> hiprtcResult {
    guard(|| with_program(prog, |compilation| logSizeRet.write("logSizeRet", log_bytes(compilation))))
}

/// Writes as many bytes as `hiprtcGetProgramLogSize` says.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hiprtcGetProgramLog(prog: hiprtcProgram, log: Out<c_char>) -> hiprtcResult {
    guard(|| with_program(prog, |compilation| log.write_text("log", log_bytes(compilation), &compilation.log)))
}

/// The bytes of a compiled program's code.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hiprtcGetCodeSize(prog: hiprtcProgram, codeSizeRet: Out<usize>) -> hiprtcResult {
    guard(|| {
        with_program(prog, |compilation| {
            codeSizeRet.write("codeSizeRet", binary(compilation, HIPRTC_ERROR_INVALID_PROGRAM)?.code.len())
        })
    })
}

/// Writes the code for `hipModuleLoadData`: the vendor's own machine code, for the device that it was compiled for.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hiprtcGetCode(prog: hiprtcProgram, code: Out<c_char>) -> hiprtcResult {
    guard(|| {
        with_program(prog, |compilation| {
            let bytes = &binary(compilation, HIPRTC_ERROR_INVALID_PROGRAM)?.code;
            code.checked("code").map(|out| out.set_all(bytes.iter().map(|&byte| byte as c_char)))
        })
    })
}
