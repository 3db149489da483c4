//! Source to machine code, through NVRTC or hipRTC. Neither needs a GPU.
#![allow(unsafe_code)]

use std::ffi::{CString, c_char, c_int};
use std::path::PathBuf;

use anyroc_core::error::Result;
use anyroc_core::{ensure, error, log};

use super::cache;
use super::source::{File, included_files};
use crate::sys::rtc::Rtc;
use crate::sys::{Dialect, Handle, Library};

/// Both compilers' status for it.
const OUT_OF_MEMORY: c_int = 1;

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
            // RDNA runs waves of either size, and the kernel must get the one that it is told of.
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
        // Every hipRTC says that it is 9.0, but its file is named after its release. In PyTorch's wheel only its size tells.
        let symbol = if dialect == Dialect::Hip { "hiprtcVersion" } else { "nvrtcVersion" };
        let file = library.file_of(symbol).and_then(|file| file.canonicalize().ok()).unwrap_or_default();
        let release = file.file_name().unwrap_or_default().display();
        let bytes = file.metadata().map_or(0, |about| about.len());
        Ok(Self { rtc, version: format!("{:?}{release} {bytes}", [major, minor]), file })
    }

    /// Takes the code from the disk cache if it is there, and puts it there if not.
    pub fn compile_cached(&self, name: &str, source: &str, target: &Target) -> Result<Vec<u8>> {
        let headers = included_files(source);
        let texts = String::from_iter(headers.iter().flat_map(|(path, text)| [*path, text]));
        let key = cache::Key::of(format!("{}\n{:?}\n{source}{texts}", self.version, target.options()).as_bytes());
        if let Some(code) = cache::read(&key) {
            return Ok(code);
        }
        let code = self.compile(name, source, &headers, target)?;
        cache::write(&key, &code);
        Ok(code)
    }

    fn compile(&self, name: &str, source: &str, headers: &[File], target: &Target) -> Result<Vec<u8>> {
        let started = std::time::Instant::now();
        let (text, file) = (c_string(source)?, c_string(&format!("anyroc_{name}.hip"))?);
        let lists = [
            target.options().iter().map(|option| c_string(option)).collect::<Result<Vec<_>>>()?,
            headers.iter().map(|(path, _)| c_string(path)).collect::<Result<_>>()?,
            headers.iter().map(|(_, text)| c_string(text)).collect::<Result<_>>()?,
        ];
        let [options, paths, texts] =
            lists.each_ref().map(|list| Vec::from_iter(list.iter().map(|item| item.as_ptr())));
        let count = headers.len() as c_int;

        let mut program = Program { rtc: &self.rtc, handle: 0 };
        // SAFETY: the strings end in nul and outlive the calls, and the first call writes one handle.
        let status = unsafe {
            check((self.rtc.create)(
                &mut program.handle,
                text.as_ptr(),
                file.as_ptr(),
                count,
                texts.as_ptr(),
                paths.as_ptr(),
            ))?;
            (self.rtc.compile)(program.handle, options.len() as c_int, options.as_ptr())
        };
        ensure!(status != OUT_OF_MEMORY, OutOfMemory, "the host has no room to compile kernel {name}");
        if status != 0 {
            let log = program.read(self.rtc.log_size, self.rtc.log)?;
            let log = String::from_utf8_lossy(&log);
            return Err(error!(
                Internal,
                "kernel {name} does not compile for {}: {}",
                target.architecture,
                log.trim_end_matches(['\0', '\n'])
            ));
        }
        log::info(format_args!("compiled {name} in {:.2?}", started.elapsed()));
        program.read(self.rtc.code_size, self.rtc.code)
    }
}

pub(crate) struct Program<'a> {
    pub(crate) rtc: &'a Rtc,
    pub(crate) handle: Handle,
}

impl Program<'_> {
    pub(crate) fn read(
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

impl Drop for Program<'_> {
    fn drop(&mut self) {
        if self.handle != 0 {
            // SAFETY: the program is ours and is not used again.
            unsafe { (self.rtc.destroy)(&mut self.handle) };
        }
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
