//! `anyroc run`, on programs that were linked against stand-ins for AMD's libraries.

use std::fs;
use std::path::{Path, PathBuf};

use crate::{Ended, command, compile, dist, end};

const AMDS_FUNCTIONS: &str = "int hipGetDeviceCount(int *count) { *count = 77; return 0; }
    int hipCreateTextureObject(void) { return 0; } int __hipRegisterFatBinary(void) { return 0; }";

const COUNTS_DEVICES: &str = r#"#include <stdio.h>
    int hipGetDeviceCount(int *), hipCreateTextureObject(void), __hipRegisterFatBinary(void);
    int main(int count, char **words) {
        if (count > 9) UNREACHED;
        int devices = 0;
        hipGetDeviceCount(&devices);
        printf("%d %s\n", devices, words[count - 1]);
        return 7;
    }"#;

fn build(folder: &Path, extra_source: &str, flags: &[&str]) -> PathBuf {
    let [library, source, program] = ["libamdhip64.so.7", "program.c", "program"].map(|name| folder.join(name));
    fs::write(&source, AMDS_FUNCTIONS).unwrap();
    compile(
        command("cc").args(["-shared", "-fPIC", "-Wl,-soname,libamdhip64.so.7"]).arg(&source).arg("-o").arg(&library),
    );
    fs::write(&source, format!("{COUNTS_DEVICES}{extra_source}")).unwrap();
    compile(command("cc").arg(&source).arg(&library).arg("-Wl,-z,lazy").args(flags).arg("-o").arg(&program));
    program
}

fn run(dist: &Path, options: &[&str], program: &Path) -> Ended {
    end(command(dist.join("bin/anyroc")).arg("run").args(options).arg("--").arg(program).arg("--check"))
}

#[test]
fn a_program_gets_our_libraries_whatever_path_is_built_into_it() {
    let (Some(dist), folder) = (dist(), tempfile::tempdir().unwrap()) else { return };
    for path in ["-Wl,--as-needed", "-Wl,--enable-new-dtags,-rpath,$ORIGIN", "-Wl,--disable-new-dtags,-rpath,$ORIGIN"] {
        let program = build(folder.path(), "", &["-DUNREACHED=", path]);
        let ran = run(&dist, &[], &program);
        assert_eq!((ran.status, &*ran.out, &*ran.err), (7, "1 --check\n", ""), "with {path}");
        let checked = run(&dist, &["--check"], &program);
        assert_eq!((checked.status, &*checked.out, &*checked.err), (0, "", ""), "with {path}");
    }
}

#[test]
fn a_missing_function_is_named_before_the_program_starts() {
    let (Some(dist), folder) = (dist(), tempfile::tempdir().unwrap()) else { return };
    let program =
        build(folder.path(), "", &["-DUNREACHED=hipCreateTextureObject()", "-Wl,--disable-new-dtags,-rpath,$ORIGIN"]);
    let ran = run(&dist, &[], &program);
    assert_eq!(
        ran.err,
        format!("anyroc: {} imports functions that anyroc lacks: hipCreateTextureObject\n", program.display())
    );
    assert_eq!((ran.status, &*ran.out), (7, "1 --check\n"));
    let checked = run(&dist, &["--check"], &program);
    assert_eq!((checked.status, &*checked.out, checked.err), (1, "", ran.err));
}

#[test]
fn amd_kernels_and_absent_libraries_are_named() {
    let (Some(dist), folder) = (dist(), tempfile::tempdir().unwrap()) else { return };
    let [other, empty] = ["libhipfft.so.0", "empty.c"].map(|name| folder.path().join(name));
    fs::write(&empty, "").unwrap();
    compile(command("cc").args(["-shared", "-Wl,-soname,libhipfft-absent.so.0"]).arg(&empty).arg("-o").arg(&other));
    let kernels = r#"__attribute__((section(".hip_fatbin"))) const char code[] = "__CLANG_OFFLOAD_BUNDLE__";"#;
    let flags = ["-DUNREACHED=__hipRegisterFatBinary()", "-Wl,--no-as-needed", other.to_str().unwrap()];
    let checked = run(&dist, &["--check"], &build(folder.path(), kernels, &flags));
    let lines: Vec<_> = checked.err.lines().collect();
    assert!(checked.status == 1 && lines.len() == 2, "{checked:?}");
    assert!(
        lines[0].contains("needs libhipfft-absent.so.0") && lines[1].contains("compiled for AMD GPUs"),
        "{lines:?}"
    );
}

/// A program that needs C++ symbols of HIP and rocBLAS, and prints whose rocBLAS and hipBLAS it has.
fn build_with_private_symbols(folder: &Path, flags: &[&str]) -> PathBuf {
    let sources = [
        ("libamdhip64.so.7", "int hipExtModuleLaunchKernel(int) { return 0; }"),
        (
            "librocblas.so.5",
            "template <class T> int rocblas_internal_scal(T) { return 77; } template int rocblas_internal_scal(float);",
        ),
        ("libhipblas.so.3", r#"extern "C" const char *hipblasStatusToString(int) { return "AMD's"; }"#),
        (
            "libuser.so",
            r#"extern "C" const char *hipblasStatusToString(int); const char *name() { return hipblasStatusToString(0); }"#,
        ),
    ];
    let [source, program] = ["source.cpp", "program"].map(|name| folder.join(name));
    for (soname, text) in sources {
        fs::write(&source, text).unwrap();
        compile(
            command("c++")
                .args(["-shared", "-fPIC", &format!("-Wl,-soname,{soname}")])
                .arg(&source)
                .arg("-o")
                .arg(folder.join(soname)),
        );
    }
    let text = r#"#include <stdio.h>
        int hipExtModuleLaunchKernel(int); template <class T> int rocblas_internal_scal(T);
        const char *name(); extern "C" const char *hipblasStatusToString(int);
        int main() { printf("%d %s", rocblas_internal_scal(1.f), NAME); return hipExtModuleLaunchKernel(0); }"#;
    fs::write(&source, text).unwrap();
    let libraries = sources.map(|(soname, _)| folder.join(soname));
    compile(
        command("c++")
            .arg(&source)
            .arg("-Wl,--no-as-needed,-rpath,$ORIGIN")
            .args(libraries)
            .args(flags)
            .arg("-o")
            .arg(&program),
    );
    program
}

#[test]
fn cpp_imports_are_named_and_on_amd_keep_the_real_rocblas() {
    let (Some(dist), folder) = (dist(), tempfile::tempdir().unwrap()) else { return };
    let run_on = |backend, options: &[&str], program: &Path| {
        end(command(dist.join("bin/anyroc")).env("ANYROC_BACKEND", backend).arg("run").args(options).arg(program))
    };
    let program = build_with_private_symbols(folder.path(), &["-DNAME=name()"]);
    let checked = run_on("cpu", &["--check"], &program);
    assert!(
        checked.status == 1 && checked.err.ends_with("lacks: hipExtModuleLaunchKernel, rocblas_internal_scal\n"),
        "{checked:?}"
    );
    let ran = run_on("rocm", &[], &program);
    assert!(ran.out == "77 HIPBLAS_STATUS_SUCCESS" && ran.err.ends_with("AMD's rocBLAS stays\n"), "{ran:?}");
    assert_eq!(run_on("rocm", &["--check"], &program).status, 0);

    let ran = run_on("rocm", &[], &build_with_private_symbols(folder.path(), &["-DNAME=hipblasStatusToString(0)"]));
    assert!(ran.out == "77 AMD's" && ran.err.ends_with("AMD's hipBLAS stays\n"), "{ran:?}");
}

#[test]
fn a_script_inherits_the_path_and_on_amd_that_lacks_hip() {
    let Some(dist) = dist() else { return };
    for (backend, folder) in [("cpu", "lib"), ("rocm", "lib-no-hip")] {
        let mut tool = command(dist.join("bin/anyroc"));
        tool.env("ANYROC_BACKEND", backend).env("LD_LIBRARY_PATH", "/own");
        let ran = end(tool.args(["run", "sh", "-c", "echo $LD_LIBRARY_PATH"]));
        assert_eq!(ran.out, format!("{}/lib/anyroc/rocm/{folder}:/own\n", dist.canonicalize().unwrap().display()));
    }
}

#[test]
fn what_cannot_start_ends_as_in_a_shell() {
    let Some(dist) = dist() else { return };
    let absent = run(&dist, &[], Path::new("no-such-program"));
    assert_eq!((absent.status, &*absent.err), (127, "anyroc: no-such-program was not found\n"));
    let text = run(&dist, &[], &dist.join("lib/pkgconfig/anyroc.pc"));
    assert!(text.status == 126 && text.err.contains("does not start"), "{text:?}");
}
