//! The bytes of a saved solution: a header, and then its [`schema`] as CBOR. `docs/find.md` describes them.

use super::schema;
use crate::abi::miopen::status::{INVALID_VALUE, VERSION_MISMATCH};
use crate::abi::prelude::*;
use crate::handles::FindSolution;

const MAGIC: [u8; 8] = *b"anyrocSL";

/// It changes only when an earlier release would misread new bytes. A reader takes every version up to its own.
const VERSION: u32 = 1;

/// The magic, then the version, the body's length and the body's CRC-32 as little-endian 32-bit numbers.
const HEADER_BYTES: usize = 20;

/// The largest problem takes a fraction of this.
const MAX_BODY_BYTES: usize = 16 << 20;

/// The schema nests about ten deep. This keeps unknown fields from using up a small stack.
const MAX_DEPTH: usize = 32;

pub fn save(solution: &FindSolution) -> Vec<u8> {
    let mut body = Vec::new();
    ciborium::into_writer(&schema::Solution::of(solution), &mut body).expect("writing to memory succeeds");
    let numbers = [VERSION, body.len() as u32, crc32fast::hash(&body)].map(u32::to_le_bytes);
    [&MAGIC, numbers.as_flattened(), &body].concat()
}

/// `bytes` gives `size` of them. Only the header is read unless it confirms that size.
pub fn load(mut bytes: impl Iterator<Item = u8>, size: usize) -> Result<FindSolution> {
    ensure!(size >= HEADER_BYTES, InvalidSize, "size is {size}, which is too small for a saved solution");
    let mut next = || bytes.next().unwrap_or_default();
    let magic: [u8; 8] = std::array::from_fn(|_| next());
    let [version, length, checksum] = [(); 3].map(|()| u32::from_le_bytes(std::array::from_fn(|_| next())));
    let (length, given) = (length as usize, size - HEADER_BYTES);
    if magic != MAGIC {
        // MIOpen too tells a well-formed solution with a wrong magic number from garbage.
        ensure!(length != given, Miopen(INVALID_VALUE), "data has the wrong magic number");
        return Err(error!(InvalidValue, "data is not a solution that anyroc saved"));
    }
    let is_known = (1..=VERSION).contains(&version);
    ensure!(
        is_known,
        Miopen(VERSION_MISMATCH),
        "data has format version {version}, but this release reads up to {VERSION}"
    );
    ensure!(length == given, InvalidSize, "size is {size}, but the solution has {} bytes", HEADER_BYTES + length);
    ensure!(length <= MAX_BODY_BYTES, InvalidSize, "size is {size}, which is more than any solution has");
    let body = Vec::from_iter(bytes);
    ensure!(crc32fast::hash(&body) == checksum, InvalidValue, "data is damaged: its checksum is wrong");
    let stored: schema::Solution = ciborium::de::from_reader_with_recursion_limit(&body[..], MAX_DEPTH)
        .map_err(|error| error!(InvalidValue, "data is malformed, or has an operator of a later release: {error}"))?;
    stored.checked().map_err(|error| error!(InvalidValue, "data holds an invalid solution: {error}"))
}
