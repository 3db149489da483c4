//! Source to machine code, through NVRTC or hipRTC. Neither needs a GPU.
#![allow(unsafe_code)]

use std::ffi::{CStr, CString, c_char, c_int};
use std::path::PathBuf;

use anyroc_core::disk_cache;
use anyroc_core::error::Result;
use anyroc_core::{ensure, error, log};

use super::source::{File, included_files};
use crate::sys::rtc::Rtc;
use crate::sys::{Dialect, Handle, Library};

/// The status in both compilers.
pub(super) const OUT_OF_MEMORY: c_int = 1;

/// What a kernel is compiled for.
#[derive(Clone, Debug)]
pub struct Target {
    pub dialect: Dialect,
    /// Such as `sm_90a` or `gfx942`.
    pub architecture: String,
    pub wave_size: usize,
}

impl Target {
    fn options(&self) -> Vec<String> {
        let specific = match self.dialect {
            Dialect::Cuda => {
                [format!("--gpu-architecture={}", self.architecture), "--device-as-default-execution-space".into()]
            }
            // RDNA runs either wavefront size, and the kernel must get the one that WAVE says.
            Dialect::Hip => [
                format!("--offload-arch={}", self.architecture),
                if self.wave_size == 64 { "-mwavefrontsize64" } else { "-mno-wavefrontsize64" }.into(),
            ],
        };
        specific.into_iter().chain(["-std=c++17".into(), format!("-DWAVE={}", self.wave_size)]).collect()
    }
}

pub struct Compiler {
    pub(crate) rtc: Rtc,
    /// The library, with links followed.
    pub file: PathBuf,
    /// Keeps the code of different compilers apart in the cache.
    pub(crate) version: String,
}

impl Compiler {
    pub fn new(library: &Library, dialect: Dialect) -> Result<Self> {
        let rtc = Rtc::load(library, dialect)?;
        let [mut major, mut minor] = [0; 2];
        // SAFETY: the call writes two ints.
        check(unsafe { (rtc.version)(&mut major, &mut minor) })?;
        // Every hipRTC reports 9.0, so the key also has its file's name and, for PyTorch's unversioned copy, its size.
        let symbol = if dialect == Dialect::Hip { "hiprtcVersion" } else { "nvrtcVersion" };
        let file = library.file_of(symbol).and_then(|file| file.canonicalize().ok()).unwrap_or_default();
        let release = file.file_name().unwrap_or_default().display();
        let bytes = file.metadata().map_or(0, |about| about.len());
        Ok(Self { rtc, version: format!("{:?}{release} {bytes}", [major, minor]), file })
    }

    fn key(&self, source: &str, headers: &[File], target: &Target) -> disk_cache::Key {
        let texts = String::from_iter(headers.iter().flat_map(|(path, text)| [*path, text]));
        disk_cache::Key::of(format!("{}\n{:?}\n{source}{texts}", self.version, target.options()).as_bytes())
    }

    /// The code, if the disk cache has it.
    pub fn cached(&self, source: &str, target: &Target) -> Option<Vec<u8>> {
        disk_cache::read(&self.key(source, &included_files(source), target))
    }

    /// Takes the code from the disk cache if it is there, and puts it there if not.
    pub fn compile_cached(&self, name: &str, source: &str, target: &Target) -> Result<Vec<u8>> {
        let headers = included_files(source);
        let key = self.key(source, &headers, target);
        if let Some(code) = disk_cache::read(&key) {
            return Ok(code);
        }
        let code = self.compile(name, source, &headers, target)?;
        disk_cache::write(&key, &code);
        Ok(code)
    }

    fn compile(&self, name: &str, source: &str, headers: &[File], target: &Target) -> Result<Vec<u8>> {
        let started = std::time::Instant::now();
        let (text, file) = (c_string(source)?, c_string(&format!("anyroc_{name}.hip"))?);
        let options = target.options().iter().map(|option| c_string(option)).collect::<Result<Vec<_>>>()?;
        let headers = headers.iter().map(|(path, text)| Ok((c_string(path)?, c_string(text)?)));
        let program = RtcProgram::new(&self.rtc, &text, &file, &headers.collect::<Result<Vec<_>>>()?)?;
        let status = program.compile(&options);
        ensure!(status != OUT_OF_MEMORY, OutOfMemory, "the host has no room to compile kernel {name}");
        let arch = &target.architecture;
        ensure!(status == 0, Internal, "kernel {name} does not compile for {arch}: {}", program.log()?.trim_end());
        log::info(format_args!("compiled {name} in {:.2?}", started.elapsed()));
        program.code()
    }
}

pub(crate) struct RtcProgram<'a> {
    rtc: &'a Rtc,
    pub(crate) handle: Handle,
}

impl<'a> RtcProgram<'a> {
    /// Each header is a name and a text.
    pub fn new(rtc: &'a Rtc, source: &CStr, name: &CStr, headers: &[(CString, CString)]) -> Result<Self> {
        let (names, texts): (Vec<_>, Vec<_>) = headers.iter().map(|pair| (pair.0.as_ptr(), pair.1.as_ptr())).unzip();
        let (mut handle, count) = (0, headers.len() as c_int);
        // SAFETY: the strings end in nul, the library copies them, and the call writes one handle.
        check(unsafe {
            (rtc.create)(&mut handle, source.as_ptr(), name.as_ptr(), count, texts.as_ptr(), names.as_ptr())
        })?;
        Ok(Self { rtc, handle })
    }

    /// Returns the compiler's status.
    pub fn compile(&self, options: &[CString]) -> c_int {
        let options = Vec::from_iter(options.iter().map(|option| option.as_ptr()));
        // SAFETY: the program is alive, and the options end in nul.
        unsafe { (self.rtc.compile)(self.handle, options.len() as c_int, options.as_ptr()) }
    }

    pub fn log(&self) -> Result<String> {
        Ok(String::from_utf8_lossy(&self.read(self.rtc.log_size, self.rtc.log)?).trim_end_matches('\0').into())
    }

    pub fn code(&self) -> Result<Vec<u8>> {
        self.read(self.rtc.code_size, self.rtc.code)
    }

    fn read(
        &self,
        size: unsafe extern "C" fn(Handle, *mut usize) -> c_int,
        content: unsafe extern "C" fn(Handle, *mut c_char) -> c_int,
    ) -> Result<Vec<u8>> {
        let mut len = 0;
        // SAFETY: the program is alive, and the call writes one size.
        check(unsafe { size(self.handle, &mut len) })?;
        let refusal = |()| error!(OutOfMemory, "the host has no room for {len} bytes from the kernel compiler");
        let mut bytes = bytemuck::try_zeroed_vec::<u8>(len + 1).map_err(refusal)?;
        // SAFETY: the buffer has the size that the library asked for, and room for a nul.
        check(unsafe { content(self.handle, bytes.as_mut_ptr().cast()) })?;
        bytes.truncate(len);
        Ok(bytes)
    }
}

impl Drop for RtcProgram<'_> {
    fn drop(&mut self) {
        // SAFETY: the program is ours and is not used again.
        unsafe { (self.rtc.destroy)(&mut self.handle) };
    }
}

pub(crate) fn check(status: c_int) -> Result<()> {
    ensure!(status != OUT_OF_MEMORY, OutOfMemory, "the kernel compiler is out of memory");
    ensure!(status == 0, Internal, "the kernel compiler failed with status {status}");
    Ok(())
}

fn c_string(text: &str) -> Result<CString> {
    CString::new(text).map_err(|_| error!(Internal, "a kernel's source or options hold a nul byte"))
}
