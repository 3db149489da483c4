//! Objects under tokens that are checked rather than dereferenced.
//!
//! A token is an 8-bit kind, a 32-bit generation and a 24-bit index. Slots never move and each has its own lock, so
//! a lookup is two loads and one uncontended lock.

use std::fmt::Display;
use std::sync::{Mutex, OnceLock, PoisonError, RwLock};

use anyroc_core::error::{Error, Result};
use anyroc_core::{ensure, error};

const INDEX_BITS: u32 = 24;
const INDEX_MASK: usize = (1 << INDEX_BITS) - 1;
const KIND_SHIFT: u32 = 56;
const GENERATION_MASK: usize = (1 << KIND_SHIFT) - 1 - INDEX_MASK;
/// Keeps tokens apart from small integers and from every real address.
const FIRST_KIND: u8 = 0xA0;

/// Segment `s` holds the indices from `2^s` up to `2^(s + 1)`; the first few are left out, as too small to be useful.
const FIRST_INDEX: usize = 16;

struct Slot<T> {
    /// The token of the object, or of the last one.
    token: usize,
    object: Option<T>,
}

struct FreeList {
    /// The next token of each slot that has been used and is empty. It has room for every slot.
    tokens: Vec<usize>,
    first_unused: usize,
}

pub struct Table<T> {
    kind: usize,
    noun: &'static str,
    segments: [OnceLock<Vec<RwLock<Slot<T>>>>; INDEX_BITS as usize],
    vacancies: Mutex<FreeList>,
}

impl<T> Table<T> {
    pub const fn new(kind: u8, noun: &'static str) -> Self {
        Self {
            kind: (FIRST_KIND + kind) as usize,
            noun,
            segments: [const { OnceLock::new() }; INDEX_BITS as usize],
            vacancies: Mutex::new(FreeList { tokens: Vec::new(), first_unused: FIRST_INDEX }),
        }
    }

    pub fn insert(&self, object: T) -> Result<usize> {
        let token = self.vacant_token()?;
        let slot = self.slot(token).expect("a vacant token has a slot");
        *slot.write().unwrap_or_else(PoisonError::into_inner) = Slot { token, object: Some(object) };
        Ok(token)
    }

    /// Here and below, `name` is the argument's, for the message.
    #[inline]
    pub fn read<R>(&self, token: usize, name: impl Display, read: impl FnOnce(&T) -> Result<R>) -> Result<R> {
        let slot = self.slot(token).map(|slot| slot.read().unwrap_or_else(PoisonError::into_inner));
        match slot.as_deref() {
            Some(Slot { token: own, object: Some(object) }) if *own == token => read(object),
            _ => Err(self.refusal(token, &name)),
        }
    }

    pub fn update<R>(&self, token: usize, name: &str, update: impl FnOnce(&mut T) -> R) -> Result<R> {
        self.with_occupied(token, name, |object| object.as_mut().map(update))
    }

    pub fn remove(&self, token: usize, name: &str) -> Result<T> {
        let object = self.with_occupied(token, name, Option::take)?;
        let successor = (token & !GENERATION_MASK) | ((token + (1 << INDEX_BITS)) & GENERATION_MASK);
        self.vacancies.lock().unwrap_or_else(PoisonError::into_inner).tokens.push(successor);
        Ok(object)
    }

    fn with_occupied<R>(&self, token: usize, name: &str, work: impl FnOnce(&mut Option<T>) -> Option<R>) -> Result<R> {
        let slot = self.slot(token).map(|slot| slot.write().unwrap_or_else(PoisonError::into_inner));
        let outcome = slot.filter(|slot| slot.token == token).and_then(|mut slot| work(&mut slot.object));
        outcome.ok_or_else(|| self.refusal(token, &name))
    }

    fn slot(&self, token: usize) -> Option<&RwLock<Slot<T>>> {
        let index = token & INDEX_MASK;
        let segment = index.checked_ilog2()?;
        self.segments[segment as usize].get()?.get(index - (1 << segment))
    }

    fn vacant_token(&self) -> Result<usize> {
        let mut vacancies = self.vacancies.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(token) = vacancies.tokens.pop() {
            return Ok(token);
        }
        let index = vacancies.first_unused;
        if index.is_power_of_two() {
            let mut slots = Vec::new();
            let grown = index <= INDEX_MASK
                && slots.try_reserve_exact(index).is_ok()
                && vacancies.tokens.try_reserve_exact(2 * index).is_ok();
            ensure!(grown, OutOfMemory, "there is no room for {} beside {} others", self.noun, index - FIRST_INDEX);
            slots.resize_with(index, || RwLock::new(Slot { token: 0, object: None }));
            self.segments[index.ilog2() as usize].get_or_init(|| slots);
        }
        vacancies.first_unused += 1;
        Ok((self.kind << KIND_SHIFT) | index)
    }

    #[cold]
    fn refusal(&self, token: usize, name: &dyn Display) -> Error {
        match token {
            0 => error!(InvalidHandle, "{name} is null, but must be {}", self.noun),
            _ if token >> KIND_SHIFT == self.kind => error!(InvalidHandle, "{name} is {token:#x}, which was destroyed"),
            _ => error!(InvalidHandle, "{name} is {token:#x}, which is not {}", self.noun),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_token_dies_with_its_object_even_when_the_slot_is_used_again() {
        let table = Table::new(0, "a number");
        let old = table.insert(1).unwrap();
        assert_eq!(table.remove(old, "old").unwrap(), 1);
        let new = table.insert(2).unwrap();
        assert_eq!(new & INDEX_MASK, old & INDEX_MASK);
        assert!(table.read(old, "old", |_| Ok(())).is_err() && table.remove(old, "old").is_err());
        assert_eq!(table.read(new, "new", |&value| Ok(value)).unwrap(), 2);
    }

    #[test]
    fn tokens_stay_valid_as_the_table_grows_and_mean_nothing_to_another() {
        let (table, other) = (Table::new(0, "a number"), Table::new(1, "another"));
        let tokens: Vec<_> = (0..1000).map(|value| table.insert(value).unwrap()).collect();
        other.insert(0).unwrap();
        for (value, &token) in tokens.iter().enumerate() {
            assert_eq!(table.read(token, "token", |&value| Ok(value)).unwrap(), value);
            assert!(other.read(token, "token", |_| Ok(())).is_err());
        }
        assert!([0, 1, FIRST_INDEX, usize::MAX].iter().all(|&junk| table.read(junk, "junk", |_| Ok(())).is_err()));
    }
}
