//! A unit's device code: clang's device passes, the retargeting, and the bundle of the results.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::thread::{self, Scope, ScopedJoinHandle};

use anyroc_fatbin::{ARCHITECTURE, Manifest, Target};

use super::options::{Side, Stage};
use super::{Driver, Unit, named_after};
use crate::error::{Error, Result};
use crate::llvm::{Context, Module};
use crate::retarget::{manifest, printf};
use crate::{cpu, process, ptx};

pub type Entries = Vec<(Target, Vec<u8>)>;

/// LLVM recurses over long chains of values.
const STACK_BYTES: usize = 256 << 20;

/// The entry of an object's relocatable device code that holds what is to be retargeted.
pub fn portable() -> Target {
    Target::CpuBitcode("any".to_owned())
}

pub fn bundle(manifest: &Manifest, entries: &Entries) -> Vec<u8> {
    let borrowed: Vec<_> = entries.iter().map(|(target, bytes)| (target.clone(), &bytes[..])).collect();
    anyroc_fatbin::write(manifest, &borrowed)
}

pub fn spawn<'scope, T: Send + 'scope>(
    scope: &'scope Scope<'scope, '_>,
    work: impl FnOnce() -> T + Send + 'scope,
) -> ScopedJoinHandle<'scope, T> {
    thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, work).expect("a thread can be started")
}

pub fn join<T>(thread: ScopedJoinHandle<'_, T>) -> T {
    thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}

impl Driver {
    /// Compiles the device code, and tells the `host` pass where it is.
    pub(super) fn embed_device_code(&self, unit: &Unit, host: &mut Command) -> Result<()> {
        if self.options.stage == Stage::Syntax {
            return process::run(self.hip_pass(unit, Side::Device, ARCHITECTURE).args(["-nogpulib", "-fsyntax-only"]));
        }
        let file = self.write_temporary(&format!("{}.hipfb", unit.id), &self.compile_device_code(unit)?)?;
        if self.options.is_relocatable {
            host.args(["-Xclang", &format!("-fembed-offload-object={}", file.display())]);
        } else {
            host.args(["-Xclang", "-fcuda-include-gpubinary", "-Xclang"]).arg(file);
        }
        Ok(())
    }

    /// A bundle for `--genco` and for an object. Any other form of device code is AMD's, as its clang gives it.
    pub(super) fn compile_device_only(&self, unit: &Unit) -> Result<()> {
        let options = &self.options;
        let is_bundle = matches!(options.stage, Stage::Bundle | Stage::Object | Stage::Link)
            && !options.has("-emit-llvm")
            && !options.has("--no-gpu-bundle-output");
        if !is_bundle {
            let mut clang = self.amd_pass(unit, self.targets.rocm.first().map_or(ARCHITECTURE, String::as_str));
            clang.args(self.targets.rocm.iter().map(|name| format!("--offload-arch={name}")));
            clang.args(options.output.iter().flat_map(|output| ["-o".as_ref(), output.as_os_str()]));
            return process::run(clang.args(&options.dependencies).arg(options.stage.option()));
        }
        if !options.dependencies.is_empty() {
            let mut clang = self.hip_pass(unit, Side::Host, ARCHITECTURE);
            process::run(clang.args(self.dependency_options(&unit.source, true)).args([
                "-nogpulib",
                "-fsyntax-only",
                "-w",
            ]))?;
        }
        let output = options.output.clone().unwrap_or_else(|| named_after(&unit.source, "hipfb"));
        fs::write(&output, self.compile_device_code(unit)?).map_err(Error::at(&output))
    }

    fn compile_device_code(&self, unit: &Unit) -> Result<Vec<u8>> {
        if !self.targets.are_retargeted() && self.targets.rocm.is_empty() {
            return Err("ANYROC_HIPCC_TARGETS leaves only AMD's GPUs, and no --offload-arch names one".into());
        }
        // Alone, so that a mistake in the source is reported once.
        let bitcode = self.targets.are_retargeted().then(|| self.front_end(unit, &[])).transpose()?;
        let is_relocatable = self.options.is_relocatable && self.options.stage != Stage::Bundle;
        let amd_code = |architecture: &str| {
            let mut clang = self.amd_pass(unit, architecture);
            clang.args(["-c", "--no-gpu-bundle-output"]).args(bitcode.is_some().then_some("-w"));
            let code = self.output_of(clang.arg(if is_relocatable { "-emit-llvm" } else { "-fno-gpu-rdc" }))?;
            if is_relocatable { self.with_statics_resolved(&code) } else { Ok(code) }
        };
        let retargeted = || match &bitcode {
            None => Ok(Default::default()),
            Some(bitcode) if is_relocatable => {
                Ok((Manifest::default(), vec![(portable(), self.with_statics_resolved(bitcode)?)]))
            }
            Some(bitcode) => match self.retarget(&[bitcode]) {
                // Line tables cost time, so they are made only now.
                Err(Error::Unsupported(_)) if !self.options.code.debug => {
                    self.retarget(&[&self.front_end(unit, &["-gline-tables-only", "-fdebug-compilation-dir=.", "-w"])?])
                }
                result => result,
            }
            .map_err(|error| error.outside(&self.toolchain.header_folders())),
        };
        let (manifest, entries) = self.for_all_targets(amd_code, retargeted)?;
        if self.options.saves_temporaries {
            self.save_temporaries(unit, bitcode.as_deref(), &entries)?;
        }
        Ok(bundle(&manifest, &entries))
    }

    /// Clang adds a suffix to a static variable that the host names, but leaves the old name in the kernels that come
    /// before the host's use of it.
    fn with_statics_resolved(&self, bitcode: &[u8]) -> Result<Vec<u8>> {
        self.toolchain.load_llvm()?;
        let module = Context::new().parse(bitcode)?;
        for variable in module.variables() {
            let old = variable.name().split_once(".static.").and_then(|(name, _)| module.variable(name));
            if let Some(old) = old.filter(|old| old.is_declaration() && old.type_of() == variable.type_of()) {
                old.replace_uses(variable);
            }
        }
        Ok(module.bitcode())
    }

    /// Makes AMD's code for each architecture beside the retargeted code.
    pub(super) fn for_all_targets(
        &self,
        amd_code: impl Fn(&str) -> Result<Vec<u8>> + Sync,
        retargeted: impl FnOnce() -> Result<(Manifest, Entries)> + Send,
    ) -> Result<(Manifest, Entries)> {
        thread::scope(|scope| {
            let retargeted = spawn(scope, retargeted);
            let entry = |name: &String| Ok((Target::Amd(name.clone()), amd_code(name)?));
            let amd = self.targets.rocm.iter().map(entry).collect::<Result<Entries>>();
            let (manifest, entries) = join(retargeted)?;
            Ok((manifest, [amd?, entries].concat()))
        })
    }

    fn amd_pass(&self, unit: &Unit, architecture: &str) -> Command {
        let mut clang = self.hip_pass(unit, Side::Device, architecture);
        clang.arg(format!("--rocm-device-lib-path={}", self.toolchain.amd_libraries.display())).args(&self.options.amd);
        clang
    }

    /// The bitcode that is retargeted. No pass has run on it, and `printf` is still a call.
    fn front_end(&self, unit: &Unit, extra: &[&str]) -> Result<Vec<u8>> {
        let mut clang = self.hip_pass(unit, Side::Device, ARCHITECTURE);
        // At level 0 clang forbids inlining, which retargeting depends on.
        if self.options.code.optimization == 0 {
            clang.args(["-O1", "-fno-strict-aliasing"]);
        }
        clang.args((self.options.stage == Stage::Bundle).then_some("-fno-gpu-rdc"));
        clang.args(["-nogpulib", "-fno-builtin-printf", "-Xclang", "-disable-llvm-passes", "-emit-llvm", "-c"]);
        self.output_of(clang.arg("--no-gpu-bundle-output").args(extra))
    }

    /// Links the bitcode of `units`, and compiles it for NVIDIA and the CPU side by side.
    pub(super) fn retarget(&self, units: &[&[u8]]) -> Result<(Manifest, Entries)> {
        self.toolchain.load_llvm()?;
        let linked = || -> Result<Module> {
            let context = Context::new();
            let module = context.parse(units[0])?;
            units[1..].iter().try_for_each(|unit| module.link(context.parse(unit)?))?;
            if self.options.code.buffers_printf {
                printf::return_zero(module);
            }
            Ok(module)
        };
        let module = linked()?;
        let neutral = manifest::read(module);
        let mut manifest = neutral.clone();
        let is_empty = neutral == Manifest::default();
        let entries = thread::scope(|scope| {
            let cpu = spawn(scope, || match self.targets.cpu && !is_empty {
                true => cpu::compile(&self.toolchain, linked()?, &neutral, &self.options.code),
                false => Ok(Vec::new()),
            });
            let cuda = if self.targets.cuda && !is_empty {
                ptx::compile(&self.toolchain, module, &mut manifest)?
            } else {
                Vec::new()
            };
            Ok::<_, Error>([cuda, join(cpu)?].concat())
        })?;
        Ok((manifest, entries))
    }

    fn save_temporaries(&self, unit: &Unit, bitcode: Option<&[u8]>, entries: &Entries) -> Result<()> {
        let parts = entries.iter().filter_map(|(target, code)| match target {
            Target::Ptx(part) => Some((format!("{part}.ptx"), &code[..])),
            Target::Amd(architecture) => Some((format!("{architecture}.co"), &code[..])),
            _ => None,
        });
        for (suffix, bytes) in parts.chain(bitcode.map(|bitcode| ("bc".to_owned(), bitcode))) {
            let file = named_after(&unit.source, &suffix);
            fs::write(&file, bytes).map_err(Error::at(&file))?;
        }
        Ok(())
    }

    pub(super) fn write_temporary(&self, name: &str, bytes: &[u8]) -> Result<PathBuf> {
        let file = self.temporary.path().join(name);
        fs::write(&file, bytes).map_err(Error::at(&file))?;
        Ok(file)
    }

    pub(super) fn output_of(&self, command: &mut Command) -> Result<Vec<u8>> {
        let file = tempfile::NamedTempFile::new_in(&self.temporary)?.into_temp_path();
        process::run(command.arg("-o").arg::<&Path>(&file))?;
        fs::read(&file).map_err(Error::at(&file))
    }
}
