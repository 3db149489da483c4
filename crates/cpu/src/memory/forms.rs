//! The packed forms of one set of constant weights. Plans that pack alike share a form, whatever their batch size.

use std::sync::{Arc, Mutex, PoisonError};

use anyroc_core::error;
use anyroc_core::error::Result;
use anyroc_core::host::memory;

use super::cache::{LINE, to_line_start};
use super::scratch::HUGE_PAGE;
use super::{View, ViewMut, access};
use crate::gemm::dot::Exponents;
use crate::simd::Real;

/// The name of a layout, and all the numbers that it depends on.
pub type FormKey = (&'static str, [usize; 10]);

#[derive(Debug, Default)]
pub struct Forms(Mutex<Vec<(FormKey, Arc<Form>)>>);

#[derive(Debug)]
pub struct Form {
    block: Vec<u8>,
    pub exponents: Exponents,
}

impl Forms {
    /// The first call with a key allocates `len` elements, and has `pack` fill them.
    pub fn get<R: Real>(
        &self,
        key: FormKey,
        len: usize,
        pack: impl FnOnce(ViewMut<R>) -> Result<Exponents>,
    ) -> Result<Arc<Form>> {
        let mut forms = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, form)) = forms.iter().find(|known| known.0 == key) {
            return Ok(Arc::clone(form));
        }
        let mut block = allocate(len.saturating_mul(size_of::<R>()))?;
        let skipped = to_line_start(block.as_ptr());
        let exponents = pack(ViewMut::of(&mut block[skipped..]).cast())?;
        let form = Arc::new(Form { block, exponents });
        forms.push((key, Arc::clone(&form)));
        Ok(form)
    }
}

impl Form {
    pub fn view<R: Real>(&self) -> View<'_, R> {
        View::of(&self.block[to_line_start(self.block.as_ptr())..]).cast()
    }
}

fn allocate(bytes: usize) -> Result<Vec<u8>> {
    let block = bytemuck::try_zeroed_vec::<u8>(bytes.saturating_add(LINE)).ok();
    let block = block.filter(|block| !memory::is_from_reserve(block.as_ptr()));
    let mut block = block.ok_or_else(|| error!(OutOfMemory, "no room for {bytes} bytes of packed weights"))?;
    let skipped = block.as_ptr().addr().wrapping_neg() % HUGE_PAGE;
    if let Some(rest) = block.get_mut(skipped..).filter(|rest| rest.len() >= HUGE_PAGE) {
        let whole = rest.len() / HUGE_PAGE * HUGE_PAGE;
        access::prefer_huge_pages(&mut rest[..whole]);
    }
    Ok(block)
}
