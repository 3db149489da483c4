//! The fuzz targets that need Rust. The library's exports pass through, for the one that `driver.cpp` holds.

use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

use anyroc::backend;
use anyroc_core::config::CONFIG;
use anyroc_core::disk_cache as cache;
use clap::Parser;

type Outcome = Result<std::process::ExitCode, Box<dyn std::error::Error>>;

#[path = "../../src/tool/bench/mod.rs"]
mod bench;

fn scratch() -> PathBuf {
    CONFIG.cache_dir.clone().expect("ANYROC_CACHE_DIR is set")
}

/// Writes an entry and edits its file as the bytes say. A read must give nothing unless the file is a whole entry.
///
/// # Safety
/// `bytes` must hold `size` of them.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fuzz_cache(bytes: *const u8, size: usize) {
    // SAFETY: libFuzzer lends them.
    let Some((&cut, rest)) = unsafe { std::slice::from_raw_parts(bytes, size) }.split_first() else { return };
    let ((content, edits), key) = (rest.split_at(rest.len().min(cut.into())), cache::Key::of(b"entry"));
    cache::write(&key, content);
    assert_eq!(cache::read(&key).as_deref(), Some(content));

    let path = fs::read_dir(scratch().join("kernels")).unwrap().next().unwrap().unwrap().path();
    let whole = fs::read(&path).unwrap();
    let mut file = whole.clone();
    for &[kind, position, byte] in edits.as_chunks().0 {
        let position = usize::from(position) % (file.len() + 1);
        match kind % 4 {
            0 => file.truncate(position),
            1 => file.insert(position, byte),
            2 => file.iter_mut().skip(position).take(1).for_each(|old| *old ^= byte),
            _ => file = edits.into(),
        }
    }
    fs::write(&path, &file).unwrap();
    // libFuzzer watches `memcmp`, and so can give new content its checksum. That is an entry, and no damage.
    match cache::read(&key) {
        Some(found) => {
            cache::write(&key, &found);
            assert_eq!(fs::read(&path).unwrap(), file);
        }
        None => assert_ne!(file, whole),
    }
}

#[derive(Parser)]
struct Bench {
    #[command(flatten)]
    options: bench::Options,
}

/// Gives the bytes to `anyroc bench --list` as a file, and then as its own words. It may refuse them, but not panic.
///
/// # Safety
/// `bytes` must hold `size` of them.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fuzz_command_lines(bytes: *const u8, size: usize) {
    // SAFETY: libFuzzer lends them.
    let (bytes, path) = (unsafe { std::slice::from_raw_parts(bytes, size) }, scratch().join("lines"));
    fs::write(&path, bytes).unwrap();
    // After a flag, no word is taken for a file's name.
    let typed = [&b"-f"[..]].into_iter().chain(bytes.split(|&byte| byte == b' ')).map(std::ffi::OsStr::from_bytes);
    for input in [vec![path.as_os_str()], typed.collect()] {
        let words = ["bench", "--list"].map(std::ffi::OsStr::new).into_iter().chain(input);
        if let Ok(Bench { options }) = Bench::try_parse_from(words) {
            let _ = bench::main(options);
        }
    }
}
