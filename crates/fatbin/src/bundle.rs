//! Clang's offload bundle: the magic string, the number of entries, each entry's offset, size, id length and id, and
//! then the entries' bytes. Numbers are 64 bits, little-endian.

use std::ops::Range;

use crate::Error;

pub const MAGIC: &[u8] = b"__CLANG_OFFLOAD_BUNDLE__";
/// How a bundle begins that AMD's compiler has compressed. Only AMD's runtime reads those.
pub const COMPRESSED_MAGIC: &[u8] = b"CCOB";
/// Of each entry within the bundle. AMD's loader maps code objects in place.
pub const ALIGNMENT: usize = 4096;

/// Limits on the table, so that a damaged one is refused before it leads a reader far away.
const MAX_ENTRIES: usize = 1 << 16;
const MAX_ID_BYTES: usize = 256;
const MAX_BUNDLE_BYTES: usize = 1 << 36;

#[derive(Debug)]
pub(crate) struct Entry<'a> {
    pub id: &'a str,
    pub bytes: &'a [u8],
}

/// The length of the bundle of which `prefix(n)` gives the first `n` bytes, or `None` if it has fewer. HIP passes
/// bundles as bare pointers, so the length must come from the table.
pub fn bundle_length<'a>(prefix: impl Fn(usize) -> Option<&'a [u8]>) -> Result<usize, Error> {
    let mut reader = Reader { prefix, position: 0 };
    let table = reader.table()?;
    Ok(table.iter().map(|(_, range)| range.end).fold(reader.position, usize::max))
}

pub(crate) fn read(bytes: &[u8]) -> Result<Vec<Entry<'_>>, Error> {
    let table = Reader { prefix: |length| bytes.get(..length), position: 0 }.table()?;
    let entry = |(id, range)| Ok(Entry { id, bytes: bytes.get(range).ok_or_else(truncated)? });
    table.into_iter().map(entry).collect()
}

pub(crate) fn write(entries: &[(String, Vec<u8>)]) -> Vec<u8> {
    let number = |value: usize| (value as u64).to_le_bytes();
    let mut bundle = [MAGIC, &number(entries.len())].concat();
    let mut end = bundle.len() + entries.iter().map(|(id, _)| 24 + id.len()).sum::<usize>();
    for (id, bytes) in entries {
        let offset = end.next_multiple_of(ALIGNMENT);
        bundle.extend([offset, bytes.len(), id.len()].into_iter().flat_map(number));
        bundle.extend(id.as_bytes());
        end = offset + bytes.len();
    }
    for (_, bytes) in entries {
        bundle.resize(bundle.len().next_multiple_of(ALIGNMENT), 0);
        bundle.extend(bytes);
    }
    bundle
}

fn truncated() -> Error {
    Error::Damaged("it is cut short".to_owned())
}

struct Reader<P> {
    prefix: P,
    position: usize,
}

impl<'a, P: Fn(usize) -> Option<&'a [u8]>> Reader<P> {
    fn take(&mut self, length: usize) -> Result<&'a [u8], Error> {
        let start = self.position;
        self.position += length;
        (self.prefix)(self.position).and_then(|bytes| bytes.get(start..)).ok_or_else(truncated)
    }

    fn number(&mut self, what: &str, max: usize) -> Result<usize, Error> {
        let value = u64::from_le_bytes(self.take(8)?.try_into().map_err(|_| truncated())?);
        let fitting = usize::try_from(value).ok().filter(|&value| value <= max);
        fitting.ok_or_else(|| Error::Damaged(format!("{what} is {value}")))
    }

    fn table(&mut self) -> Result<Vec<(&'a str, Range<usize>)>, Error> {
        // Byte by byte, since other kinds of code may be shorter than the magic string.
        if !MAGIC.iter().all(|&byte| self.take(1) == Ok(&[byte])) {
            return Err(Error::NotABundle);
        }
        let count = self.number("the number of entries", MAX_ENTRIES)?;
        (0..count).map(|_| self.row()).collect()
    }

    fn row(&mut self) -> Result<(&'a str, Range<usize>), Error> {
        let offset = self.number("an entry's offset", MAX_BUNDLE_BYTES)?;
        let size = self.number("an entry's size", MAX_BUNDLE_BYTES)?;
        let id_bytes = self.number("the length of an entry's id", MAX_ID_BYTES)?;
        let id = str::from_utf8(self.take(id_bytes)?).map_err(|_| Error::Damaged("an id is not text".to_owned()))?;
        Ok((id, offset..offset + size))
    }
}
