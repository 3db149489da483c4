//! Writes the C headers from `src/abi`, and fails if the committed ones differ. `make headers` updates them.
//!
//! A header is its module's `header.in`, with cbindgen's output for `@DECLARATIONS@` and a macro that binds each plain
//! name to its `anyroc_` symbol for `@NAMES@`.

use std::fs;
use std::path::Path;

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

/// Each module of `src/abi`, with its header under `include/anyroc`.
const HEADERS: &[(&str, &str)] = &[
    ("hip", "host/hip/hip_runtime_api.h"),
    ("hipblas/library_types", "host/hip/library_types.h"),
    ("hipblas/common", "hipblas-common/hipblas-common.h"),
    ("hiprtc", "host/hip/hiprtc.h"),
    ("miopen", "miopen/miopen.h"),
    ("rocblas", "rocblas/rocblas.h"),
    ("hipblas", "hipblas/hipblas.h"),
    ("hipblaslt", "hipblaslt/hipblaslt.h"),
    ("ext", "anyroc.h"),
];

#[test]
fn committed_headers_are_current() {
    for (module, header) in HEADERS {
        let (path, expected) = (Path::new(ROOT).join("include/anyroc").join(header), generate(module));
        if std::env::var_os("ANYROC_WRITE_HEADERS").is_some() {
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(&path, &expected).unwrap();
        }
        assert!(fs::read_to_string(&path).unwrap_or_default() == expected, "{header} is stale; run `make headers`");
    }
}

fn generate(module: &str) -> String {
    let (folder, scratch) = (Path::new(ROOT).join("src/abi").join(module), tempfile::tempdir().unwrap());
    let mut roots = vec![scratch.path().join("mod.rs")];
    copy_in_c_terms(&folder, scratch.path());
    let generated = Path::new(env!("OUT_DIR")).join(format!("{module}_exports.rs"));
    if generated.exists() {
        roots.push(scratch.path().join("generated.rs"));
        copy_in_c_terms(&generated, &roots[1]);
    }

    let config = cbindgen::Config::from_file(Path::new(ROOT).join("cbindgen.toml")).unwrap();
    let builder = roots.iter().fold(cbindgen::Builder::new().with_config(config), cbindgen::Builder::with_src);
    let (bindings, mut declarations) = (builder.generate().unwrap(), Vec::new());
    bindings.write(&mut declarations);
    let symbols = bindings.functions.iter().map(|function| function.path.name());
    let names: Vec<_> = symbols.map(|symbol| format!("#define {} {symbol}", &symbol["anyroc_".len()..])).collect();

    let template = fs::read_to_string(folder.join("header.in")).unwrap();
    let header = template.replace("@DECLARATIONS@", &with_tags(String::from_utf8(declarations).unwrap().trim()));
    format!("// Generated from src/abi/{module} by `make headers`.\n{}", header.replace("@NAMES@", &names.join("\n")))
}

/// Gives each enum and struct ROCm's tag, since C programs write `struct hipDeviceProp_t`. cbindgen's own setting for
/// tags would put the keyword into every signature.
fn with_tags(declarations: &str) -> String {
    let mut lines: Vec<String> = declarations.lines().map(String::from).collect();
    let mut opening = None;
    for at in 0..lines.len() {
        if ["typedef enum {", "typedef struct {"].contains(&lines[at].as_str()) {
            opening = Some(at);
        } else if let Some(name) = lines[at].strip_prefix("} ").and_then(|rest| rest.strip_suffix(';'))
            && let Some(opening) = opening.take()
        {
            let suffix = if name.starts_with("rocblas_") { "_" } else { "" };
            lines[opening] = lines[opening].replace('{', &format!("{name}{suffix} {{"));
        }
    }
    lines.join("\n")
}

fn copy_in_c_terms(from: &Path, to: &Path) {
    if from.is_dir() {
        fs::create_dir_all(to).unwrap();
        for entry in fs::read_dir(from).unwrap().map(Result::unwrap) {
            copy_in_c_terms(&entry.path(), &to.join(entry.file_name()));
        }
    } else {
        fs::write(to, in_c_terms(&fs::read_to_string(from).unwrap())).unwrap();
    }
}

/// Replaces the wrappers of `abi::argument` with what they stand for, since cbindgen cannot see through them.
fn in_c_terms(source: &str) -> String {
    let mut source: String = source.lines().map(with_opaque_token).collect();
    for (wrapper, plain) in [("In<", "*const "), ("Out<", "*mut "), ("Enum<", "")] {
        while let Some(start) = find_word(&source, wrapper) {
            let inner = start + wrapper.len();
            source.remove(inner + closing_bracket(&source[inner..]));
            source.replace_range(start..inner, plain);
        }
    }
    // The second drops the underscore of an argument that is not used.
    source.replace(": Bool", ": bool").replace("\n    _", "\n    ")
}

/// `type name_t = Token<…>` is a pointer to an incomplete `struct name`.
fn with_opaque_token(line: &str) -> String {
    match line.strip_prefix("pub type ").and_then(|rest| rest.split_once("_t = Token<")) {
        Some((name, _)) => format!("pub type {name}_t = *mut {name};\npub struct {name};\n"),
        None => format!("{line}\n"),
    }
}

fn find_word(text: &str, word: &str) -> Option<usize> {
    text.match_indices(word).map(|(at, _)| at).find(|&at| !text[..at].ends_with(|c: char| c.is_alphanumeric()))
}

fn closing_bracket(text: &str) -> usize {
    let mut depth = 1;
    let closes = |byte| {
        depth += i32::from(byte == b'<') - i32::from(byte == b'>');
        depth == 0
    };
    text.bytes().position(closes).expect("brackets balance")
}
