//! The `anyroc` tool, as a user runs it, on the CPU.

mod bench;
mod run;

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../..");

#[derive(Debug)]
struct Ended {
    status: i32,
    out: String,
    err: String,
}

fn command(program: impl AsRef<Path>) -> Command {
    let mut command = Command::new(program.as_ref());
    command.env("ANYROC_BACKEND", "cpu");
    for name in ["ANYROC_LOG", "ANYROC_SKIP_SOLVERS", "MIOPEN_ENABLE_LOGGING_CMD", "ROCBLAS_LAYER", "LD_LIBRARY_PATH"] {
        command.env_remove(name);
    }
    command
}

fn tool() -> Command {
    // It needs the library beside it.
    command(dist().expect("make has laid out dist/").join("bin/anyroc"))
}

fn end_with_input(command: &mut Command, input: &[u8]) -> Ended {
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    child.stdin.take().unwrap().write_all(input).unwrap();
    let output = child.wait_with_output().unwrap();
    let [out, err] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    Ended { status: output.status.code().expect("no signal ends it"), out, err }
}

fn end(command: &mut Command) -> Ended {
    end_with_input(command, &[])
}

/// The install that `make` lays out.
fn dist() -> Option<PathBuf> {
    let dist = Path::new(ROOT).join("dist");
    let is_there = dist.join("bin/anyroc").exists();
    if !is_there {
        // Straight to stderr, since the test harness hides what a passing test prints.
        std::io::stderr().write_all(b"skipped for want of dist/: a test of the tool; run make first\n").unwrap();
    }
    is_there.then_some(dist)
}

fn compile(arguments: &mut Command) {
    let compiled = end(arguments);
    assert_eq!(compiled.status, 0, "{}", compiled.err);
}

#[test]
fn info_names_the_back_end_and_its_device() {
    let info = end(tool().arg("info").env("ANYROC_NUM_THREADS", "3"));
    assert_eq!(info.status, 0, "{info:?}");
    for words in
        ["Programs run on cpu", "\nrocm: ", "\ncuda: ", "cpu: usable\n  device 0", "3 threads", "ANYROC_BACKEND=cpu"]
    {
        assert!(info.out.contains(words), "{words:?} is not in {}", info.out);
    }
}

#[test]
fn info_fails_where_programs_would() {
    let info = end(tool().arg("info").env("ANYROC_BACKEND", "vulkan"));
    assert!(info.status == 1 && info.out.contains("must be rocm, cuda or cpu"), "{info:?}");
}

#[test]
fn info_says_what_is_wrong_with_a_library_and_how_to_fix_it() {
    let folder = tempfile::tempdir().unwrap();
    let source = folder.path().join("driver.c");
    std::fs::write(&source, "int cuDriverGetVersion(int *version) { *version = 11040; return 0; }").unwrap();
    compile(command("cc").args(["-shared", "-fPIC"]).arg(&source).arg("-o").arg(folder.path().join("libcuda.so.1")));
    let info = end(tool().arg("info").env("ANYROC_CUDA_PATH", folder.path()));
    for words in ["cuda: unusable: ", "is too old", "driver    11.4, ", "Fix that"] {
        assert!(info.out.contains(words), "{words:?} is not in {}", info.out);
    }
}

#[test]
fn a_cudnn_that_lacks_its_graph_library_is_not_called() {
    let folder = tempfile::tempdir().unwrap();
    let source = folder.path().join("cudnn.c");
    // NVIDIA's does the same.
    let forwards = "#include <dlfcn.h>\n#include <stdlib.h>\nint cudnnCreate(void) { abort(); }\n\
                    size_t cudnnGetVersion(void) { if (!dlopen(\"libcudnn_graph.so.9\", RTLD_NOW)) abort(); return 90100; }";
    std::fs::write(&source, forwards).unwrap();
    let library = folder.path().join("libcudnn.so.9");
    compile(command("cc").args(["-shared", "-fPIC"]).arg(&source).arg("-ldl").arg("-o").arg(library));
    assert_eq!(end(tool().arg("info").env("ANYROC_CUDA_PATH", folder.path())).status, 0);
}
